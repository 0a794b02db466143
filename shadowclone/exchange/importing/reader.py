"""Finds the rules in a Markdown file of instructions, each with the lines that it stands on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shadowclone.core.text import split_comments
from shadowclone.exchange.importing.context import Context, Title, title_of
from shadowclone.exchange.importing.sentences import (
    Force,
    force_of,
    is_ban,
    is_reference,
    leans_back,
    may_refer_back,
    pattern,
    plain,
    points_elsewhere,
    sentences_in,
    starts_with_verb,
)
from shadowclone.profile.blocks import Block, introduces, parse_blocks
from shadowclone.profile.bullets import is_struck
from shadowclone.profile.guard_lines import GuardSpec, code_span, is_guard_line
from shadowclone.profile.trigger_lines import TriggerSpec

_LONGEST = 420
_LONGEST_WITH_FACTS = 260
_WRAP_COLUMN = 70
_TAG_LINE = re.compile(r"\s*<(/?)([A-Za-z][\w -]*?)(?: \w+=.*)?>\s*")
_CROSSED = ("❌", "🚫", "⛔", "✗", "✘")
_BELOW_HEADINGS = 7
# Gemini CLI appends its own notes under this heading.
_AGENTS_OWN = "gemini added memories"


class Passage(NamedTuple):
    """What is to become one rule."""

    text: str
    line: int
    lines: Sequence[int]
    """Its own, and those of the titles above it."""
    trigger: TriggerSpec | None = None
    guard: GuardSpec | None = None


def read_passages(text: str, is_personal: bool, title_counts: bool) -> list[Passage]:
    """Return the instructions in a text. `title_counts` says that its title names a topic."""
    lines = [_as_heading(line) for line in text.split("\n")]
    blocks = parse_blocks(lines)
    tops = [each for each in blocks if each.kind == "heading" and each.level == 1]
    file_title = tops[0] if len(tops) == 1 and not title_counts else None
    found: list[Passage] = []
    headings: list[tuple[int, Title]] = []
    start = 0
    for end, block in enumerate([*blocks, Block("heading", 0, 0)]):
        level = (
            block.level if block.kind == "heading" else _level_of_text(block, blocks[end + 1 :][:1])
        )
        if block.kind != "heading" and not level:
            continue
        context = Context(tuple(title for _, title in headings), is_personal)
        if all(title.said != _AGENTS_OWN for title in context.titles):
            # A title that is only a line of text ends with the list below it.
            is_text = headings and headings[-1][0] == _BELOW_HEADINGS and start < end
            is_text = is_text and blocks[start].kind == "list"
            cut = start + 1 if is_text else end
            found += _in_blocks(blocks[start:cut], context, lines)
            found += _in_blocks(
                blocks[cut:end], context._replace(titles=context.titles[:-1]), lines
            )
        title = title_of(split_comments(block.content)[0], block.first)
        is_shown = block is not file_title or bool(re.match(r"when |for |in ", title.said))
        headings = [
            *(e for e in headings if e[0] < level),
            (level, title._replace(is_shown=is_shown)),
        ]
        start = end + 1
    return found


def _as_heading(line: str) -> str:
    """Return a line that holds only a tag, such as `<rules>`, as the heading that it stands for."""
    tag = _TAG_LINE.fullmatch(line) if "<" in line else None
    return f"###### {'' if tag[1] else tag[2].replace('_', ' ')}" if tag else line


def _level_of_text(block: Block, following: list[Block]) -> int:
    """Return a level for a title that is written as a line of text, and 0 for any other block."""
    text = plain(block.content)
    if (
        block.kind != "paragraph"
        or "\n" in block.content
        or text.endswith((".", ":", "：", "。", "!"))
    ):
        return 0
    is_bold = re.fullmatch(r"\W*\*\*[^*]+\*\*", block.content.strip())
    is_above_list = following and following[0].kind == "list"
    is_short = len(text.split()) <= 6 and (
        force_of(text) < Force.ORDER or Title(text, 0).is_negative
    )
    return _BELOW_HEADINGS if is_short and (is_bold or is_above_list) else 0


def _in_blocks(blocks: list[Block], context: Context, lines: list[str]) -> Iterator[Passage]:
    is_taken = False
    for position, block in enumerate(blocks):
        following = blocks[position + 1] if position + 1 < len(blocks) else None
        if block.kind == "blockquote":
            yield from _in_blocks(block.children, context, lines)
        elif block.kind == "list" and not is_taken:
            yield from _in_list(block, context, lines)
        is_taken = False
        if block.kind != "paragraph":
            continue
        statements, inner = _statements(block), context
        for text, own in statements:
            is_last = (text, own) == statements[-1]
            if not introduces(text) or (is_last and not following):
                yield from _in_prose(text, own, inner)
                continue
            *before, lead_in = sentences_in(text)
            yield from _in_prose(" ".join(before), own, inner)
            if not is_last:
                inner = context.under(title_of(lead_in, own[0]))
            elif following and following.kind == "list":
                yield from _under_lead_in(lead_in, own, following, context, lines)
                is_taken = True
            else:
                yield from _passage(_before_code(lead_in, following), own, inner)


def _statements(paragraph: Block) -> list[tuple[str, range]]:
    """Return a paragraph whole, or its lines if each was written to stand alone."""
    found: list[tuple[str, range]] = []
    earlier = ""
    for number, line in enumerate(paragraph.content.split("\n"), paragraph.first):
        text = plain(split_comments(line)[0])
        is_full = len(earlier) + len(text.partition(" ")[0]) >= _WRAP_COLUMN
        starts_anew = text[:1].isupper() and (starts_with_verb(text) or is_ban(text))
        goes_on = earlier.endswith((",", " and", " or", " the", " to")) or leans_back(text)
        if found and not introduces(earlier) and (goes_on or (is_full and not starts_anew)):
            whole, own = found.pop()
            found.append((f"{whole} {line.strip()}", range(own.start, number + 1)))
        else:
            found.append((line, range(number, number + 1)))
        earlier = text
    return [(_with_sign(text), own) for text, own in found]


def _in_prose(text: str, own: Sequence[int], context: Context) -> Iterator[Passage]:
    """Yield each order in running text, with the sentences that it cannot do without."""
    groups: list[list[str]] = []
    for sentence in sentences_in(text):
        if groups and leans_back(sentence):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    for group in (each for each in groups if each is groups[0] or not may_refer_back(each[0])):
        if len(" ".join(group)) > _LONGEST_WITH_FACTS:
            group = group[: max((n for n, e in enumerate(group, 1) if force_of(e)), default=0)]
        is_one = len(groups) == 1 and not text.endswith(".")
        yield from _passage(" ".join(group), own, context, Force.NONE if is_one else Force.ORDER)


def _in_list(block: Block, context: Context, lines: list[str]) -> Iterator[Passage]:
    if _is_procedure(block, context, lines):
        context = context._replace(is_step=True)
    for item in block.children:
        head, own = _head_of(item)
        below = item.children[1:]
        nested = next((each for each in below if each.kind == "list"), None)
        if not head or is_struck(head) or is_guard_line(head):
            continue
        if nested:
            yield from _under_lead_in(head, own, nested, context, lines)
        elif introduces(head):
            *before, last = sentences_in(head)
            text = " ".join([*before, _before_code(last, below[0] if below else None)]).strip()
            yield from _passage(text, own, context)
        elif len(head) <= _longest_whole(head):
            yield from _passage(head, own, context)
        else:
            yield from _in_prose(head, own, context)


def _under_lead_in(
    head: str, own: Sequence[int], block: Block, context: Context, lines: list[str]
) -> Iterator[Passage]:
    """Yield the rules in a list and the text above it: one for each item, or one for them all."""
    title, items = title_of(head, own[0]), [_head_of(each)[0] for each in block.children]
    items = [each for each in items if each and not (is_guard_line(each) or is_struck(each))]
    orders = sum(force_of(each) >= Force.ORDER and not leans_back(each) for each in items)
    is_order = force_of(title.text.rstrip(":")) >= Force.ORDER and not title.is_negative
    are_parts = 2 * orders <= len(items) or is_ban(head) or any(map(leans_back, items))
    if is_order and (are_parts or _is_procedure(block, context.under(title), lines)):
        is_flat = all(len(each.children) == 1 for each in block.children)
        whole = "\n".join([head, *(f"- {each}" for each in items)])
        if is_flat and len(whole) <= _LONGEST:
            yield from _passage(whole, [*own, *block.lines], context)
        elif not introduces(head):
            yield from _passage(head, own, context)
        if is_flat or is_ban(head):
            return
    elif is_order and not introduces(head):
        yield from _passage(head, own, context)
    yield from _in_list(block, context.under(title), lines)


def _passage(
    text: str, own: Sequence[int], context: Context, least: Force = Force.NONE
) -> Iterator[Passage]:
    """Yield the text as a passage, if it is an instruction here and can stand alone."""
    head = text.partition("\n")[0]
    sentences = sentences_in(head.rstrip(":"))
    if not sentences or len(text) > _LONGEST or leans_back(sentences[0]):
        return
    if points_elsewhere(head) and head == text:
        kept = " ".join(
            sentences[: next((n for n, e in enumerate(sentences) if points_elsewhere(e)), 0)]
        )
        yield from _passage(kept, own, context, least)
        return
    force = max(map(force_of, sentences))
    if context.is_negative and force < Force.FIRM and not is_ban(text):
        if least or not (text := _as_ban(text)):
            return
    elif force < max(context.needed, least) or (force == Force.CONVENTION and len(sentences) > 1):
        return
    lines = sorted({*own, *(title.line for title in context.titles if title.is_shown)})
    yield Passage(context.prefix + text, own[0], lines)


def _as_ban(text: str) -> str:
    """Return an entry of a list of things not to do, in words that say so. Empty if unsure."""
    if len(sentences_in(text)) > 1 or re.match(r"[^`]{1,40}(?::| [-–—] )", text):
        return f"Avoid this: {text}"
    if not text[:1].isascii():
        return ""
    lowered = text[0].lower() + text[1:] if text[1:2].islower() else text
    return f"Don't {lowered}" if starts_with_verb(text) else f"Avoid {lowered}"


def _head_of(item: Block) -> tuple[str, range]:
    first = item.children[0] if item.children else item
    if first.kind != "paragraph":
        return "", item.lines
    return _with_sign(split_comments(first.content)[0]), first.lines


def _with_sign(marked: str) -> str:
    """Return a line as plain text. A cross in front of it becomes a word."""
    text = plain(marked)
    is_crossed = marked.lstrip("* ").startswith(_CROSSED) and not introduces(text)
    if not is_crossed or not text or is_ban(text) or force_of(text) == Force.FIRM:
        return text
    is_example = text.startswith(("`", '"')) or pattern("example_label").match(text)
    return "" if is_example else _as_ban(text)


def _before_code(lead_in: str, following: Block | None) -> str:
    """Return a sentence that ends in a colon as a whole one, or nothing if it needs its code."""
    sentence = re.sub(r"(?i),? (?:like (?:so|this)|for example|e\.g\.)$", "", lead_in.rstrip(":："))
    code = following.content.strip() if following and following.kind == "fence" else ""
    is_timed = re.search(r"(?i)\b(?:always|before|after|must)\b", sentence)
    if is_timed and re.search(r"(?i)\brun\b", sentence):
        return f"{sentence}: {code_span(code)}" if re.fullmatch(r"[^\n#]{1,80}", code) else ""
    is_open = re.search(
        r"(?i)\b(?:with|use|using|run|via|as|is|are|be|by|to|in|do|add|\w+ing)$", sentence
    )
    return f"{sentence}." if force_of(sentence) == Force.FIRM and not is_open else ""


def _is_procedure(block: Block, context: Context, lines: list[str]) -> bool:
    """Return whether a list holds the steps of one task. People number their rules too."""
    nearest = context.titles[-1].said if context.titles else ""
    if not lines[block.first].lstrip("> \t")[:1].isdigit():
        return bool(re.match(r"(?:to|adding|creating) (?:\w+ )?(?:an?|new) ", nearest))
    if pattern("procedure").search(nearest):
        return True
    firm = sum(force_of(_head_of(each)[0]) == Force.FIRM for each in block.children)
    is_among_rules = pattern("rule_section").search(nearest) or context.is_personal
    return not is_among_rules and 3 * firm < len(block.children)


def _longest_whole(item: str) -> int:
    """Return the length up to which an item is kept whole, with the facts beside its order."""
    first = sentences_in(item)[0]
    if force_of(first) >= Force.ORDER:
        return _LONGEST
    return 0 if is_reference(first) else _LONGEST_WITH_FACTS
