"""Finds the rules in a Markdown file of instructions, each with the lines that it stands on."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from shadowclone.core.text import split_comments
from shadowclone.exchange.importing.context import Context, title_of
from shadowclone.exchange.importing.layout import as_markdown, sections
from shadowclone.exchange.importing.paragraphs import (
    LONGEST_WITH_FACTS,
    force_in,
    groups_in,
    statements_in,
)
from shadowclone.exchange.importing.rewording import as_told_by, before_code, with_sign
from shadowclone.exchange.importing.sentences import (
    Force,
    force_of,
    is_ban,
    is_firm,
    is_order,
    is_reference,
    label_of,
    leans_back,
    may_be_convention,
    narrows,
    pattern,
    plain,
    points_elsewhere,
    sentences_in,
)
from shadowclone.profile.blocks import Block, introduces, parse_blocks
from shadowclone.profile.bullets import is_struck
from shadowclone.profile.guard_lines import GuardSpec, is_guard_line
from shadowclone.profile.trigger_lines import TriggerSpec

_LONGEST = 420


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
    lines = as_markdown(text.split("\n"))
    return [
        passage
        for titles, blocks in sections(parse_blocks(lines), title_counts)
        for passage in _in_blocks(blocks, Context(titles, is_personal), lines)
    ]


def _in_blocks(blocks: list[Block], outer: Context, lines: list[str]) -> Iterator[Passage]:
    context, is_taken = outer, False
    for position, block in enumerate(blocks):
        following = blocks[position + 1] if position + 1 < len(blocks) else None
        if block.kind == "blockquote" and not is_taken:
            yield from _in_blocks(block.children, context, lines)
        elif block.kind == "list" and not is_taken:
            yield from _in_list(block, context, lines)
        is_taken = False
        if block.kind != "paragraph":
            continue
        statements, inner = statements_in(block), context
        for marked, own in statements:
            text, is_last = with_sign(marked), own == statements[-1][1]
            first = next(iter(sentences_in(text)), "")
            if pattern("narrows_later").match(first) and not introduces(first):
                inner = context = outer = outer.under(title_of(first.rstrip("."), own[0]))
                text = text.removeprefix(first).strip()
            if not introduces(text) or (is_last and not following):
                is_one_point = text and marked.startswith("**") and not inner.wording
                yield from (_in_point if is_one_point else _in_prose)(text, own, inner)
                continue
            *before, lead_in = sentences_in(text)
            yield from _in_prose(" ".join(before), own, inner)
            title, context = title_of(lead_in, own[0]), outer
            if not is_last:
                inner = context.under(title)
                continue
            # A quotation that is led in to is a sample of some text.
            is_taken = True
            if following and following.kind == "list":
                yield from _under_lead_in(lead_in, own, following, context, lines)
            elif title.words_its_items:
                context = outer._replace(is_in_doubt=True)
            elif following and following.kind == "paragraph":
                context = outer.under(title)
            else:
                yield from _passage(before_code(lead_in, following), own, inner)


def _in_prose(text: str, own: Sequence[int], context: Context) -> Iterator[Passage]:
    """Yield each order in running text, with the sentences that it cannot do without."""
    groups = groups_in(text)
    is_one = len(groups) == 1 and not text.endswith(".")
    label = label_of(text)
    labelled = context.under(title_of(label, own[0])) if label else context
    for number, group in enumerate(groups):
        least = Force.NONE if is_one else Force.ORDER
        yield from _passage(group, own, labelled if number else context, least)


def _in_point(
    text: str, own: Sequence[int], context: Context, is_item: bool = False
) -> Iterator[Passage]:
    """Yield the rules in a bullet, or in a paragraph that makes one point under its bold start."""
    first = sentences_in(text)[0]
    is_led_by_order = force_of(first) >= Force.ORDER
    if len(text) <= (_LONGEST if is_led_by_order else LONGEST_WITH_FACTS):
        least = Force.FIRM if is_reference(first) and first != text else Force.NONE
        yield from _passage(text, own, context, least, is_item)
        return
    if any(map(narrows, sentences_in(text)[1:])):
        return
    # What follows its start is detail, which is lost without that unless it is a plain ban.
    lead, *details = groups_in(text)
    told = next((each for each in details if force_in(each) >= Force.ORDER), "")
    if force_in(lead) < Force.ORDER and told and len(first + told) < LONGEST_WITH_FACTS:
        lead = f"{first} {told}"
        details.remove(told)
    for group in (lead, *filter(is_firm, details)):
        yield from _passage(group, own, context, Force.ORDER)


def _in_list(block: Block, context: Context, lines: list[str]) -> Iterator[Passage]:
    title = context.nearest
    is_checklist = all(_has_box(each) for each in block.children)
    is_procedure = _is_procedure(block, context, lines)
    if (is_checklist or is_procedure) and title.is_a("occasion") and title.is_shown:
        items = [_head_of(each)[0] for each in block.children]
        to_do = sum(force_of(each) >= Force.ORDER or is_reference(each) for each in items)
        whole = _joined(f"{title.limit or title.name}:", block)
        if whole and (is_checklist or 2 * to_do > len(items)) and not context.outer.holds_no_rules:
            yield _placed(whole, [title.line, *block.lines], context.outer)
            return
    context = context._replace(is_step=context.is_step or is_procedure)
    for item in block.children:
        head, own = _head_of(item)
        below = item.children[1:]
        nested = next((each for each in below if each.kind == "list"), None)
        is_task = _has_box(item) and not (title.is_a("checklist") or title.is_a("rule_section"))
        if is_task or not _is_item(head):
            continue
        if nested:
            yield from _under_lead_in(head, own, nested, context, lines)
        elif introduces(head):
            *before, last = sentences_in(head)
            text = " ".join([*before, before_code(last, below[0] if below else None)]).strip()
            yield from _passage(text, own, context)
        else:
            yield from _in_point(head, own, context, is_item=True)


def _under_lead_in(
    head: str, own: Sequence[int], block: Block, context: Context, lines: list[str]
) -> Iterator[Passage]:
    """Yield the rules in a list and the text above it: one for each item, or one for them all."""
    title, items = title_of(head, own[0]), _items_of(block)
    orders = sum(force_of(each) >= Force.ORDER and not leans_back(each) for each in items)
    is_told = force_of(title.name) >= Force.ORDER and not title.words_its_items
    is_told = is_told and not title.is_only("lead_in_tail")
    is_commands = all(re.match(r"`\S+ [^`]*`", each) for each in items)
    if is_commands and force_of(title.name) < Force.FIRM and not title.is_a("occasion"):
        is_told = is_told and not introduces(head)
    is_open = is_ban(head) or pattern("open_end").search(title.name)
    is_narrowed = any(map(narrows, items))
    are_parts = 2 * orders <= len(items) or is_open or is_narrowed or any(map(leans_back, items))
    if is_told and (are_parts or _is_procedure(block, context.under(title), lines)):
        if whole := _joined(head, block):
            yield from _passage(whole, [*own, *block.lines], context)
        elif is_open and introduces(head) and not points_elsewhere(head):
            for text, lines_of_item in map(_head_of, block.children):
                if _is_item(text) and not introduces(text):
                    yield from _passage(f"{head} {text}", [*lines_of_item, *own], context)
        elif not (introduces(head) or is_narrowed):
            yield from _passage(head, own, context)
        if _is_flat(block) or is_open:
            return
    elif is_told and not introduces(head):
        yield from _passage(head, own, context)
    yield from _in_list(block, context.under(title), lines)


def _passage(
    text: str,
    own: Sequence[int],
    context: Context,
    least: Force = Force.NONE,
    is_item: bool = False,
) -> Iterator[Passage]:
    """Yield the text as a passage, if it is an instruction here and can stand alone."""
    if context.wording and context.wording.is_a("strict_section"):
        # A cross was read as "Avoid", which is weaker than this title.
        text = re.sub(r"^Avoid (?:this: )?", "", text)
    head = text.partition("\n")[0]
    sentences = sentences_in(head.rstrip(":"))
    if not sentences or len(text) > _LONGEST or leans_back(sentences[0]):
        return
    if context.holds_no_rules or (context.holds_only_bans and not is_ban(text)):
        return
    if points_elsewhere(head) and head == text:
        cut = next((n for n, each in enumerate(sentences) if points_elsewhere(each)), 0)
        yield from _passage(" ".join(sentences[:cut]), own, context, least)
        return
    force = max(map(force_of, sentences))
    says_so = is_ban(text) or is_firm(text) or (force == Force.FIRM and not is_order(text))
    is_whole = force >= Force.ORDER or (len(sentences) == 1 and not context.convention)
    if (context.wording or context.is_in_doubt) and not says_so:
        if context.wording and not least and (told := as_told_by(context.wording, text)):
            yield _placed(told, own, context)
    elif is_whole and force >= max(context.needed, least):
        yield _placed(text, own, context)
    elif context.convention and (is_item or force > least) and may_be_convention(text):
        # Without its title, "Private fields are camelCase" would read as a fact.
        named = f"{context.convention.name}: {text}"
        yield _placed(named, [*own, context.convention.line], context.outer)


def _placed(text: str, own: Sequence[int], context: Context) -> Passage:
    lines = sorted({*own, *(title.line for title in context.titles if title.is_shown)})
    return Passage(context.prefix(text) + text, own[0], lines)


def _head_of(item: Block) -> tuple[str, range]:
    first = item.children[0] if item.children else item
    if first.kind != "paragraph":
        return "", item.lines
    texts, end = [with_sign(split_comments(first.content)[0])], first.end
    for each in (e for e in item.children[1:] if e.kind == "paragraph" and narrows(e.content)):
        texts, end = [*texts, plain(split_comments(each.content)[0])], each.end
    return " ".join(texts) if texts[0] else "", range(first.first, end)


def _has_box(item: Block) -> bool:
    return bool(item.children and re.match(r"\[[ xX]\] ", item.children[0].content))


def _items_of(block: Block) -> list[str]:
    heads = (_head_of(each)[0] for each in block.children)
    return list(filter(_is_item, heads))


def _is_item(head: str) -> bool:
    return bool(head) and not (is_guard_line(head) or is_struck(head))


def _is_flat(block: Block) -> bool:
    return all(len(each.children) == 1 for each in block.children)


def _joined(head: str, block: Block) -> str:
    """Return a list and the text above it as one rule, or nothing if they are too much for one."""
    whole = "\n".join([head, *(f"- {each}" for each in _items_of(block))])
    return whole if _is_flat(block) and len(whole) <= _LONGEST else ""


def _is_procedure(block: Block, context: Context, lines: list[str]) -> bool:
    """Return whether a list holds the steps of one task. People number their rules too."""
    title = context.nearest
    if not lines[block.first].lstrip("> \t")[:1].isdigit():
        return bool(re.match(r"(?:to|adding|creating) (?:\w+ )?(?:an?|new) ", title.said))
    if title.is_a("procedure"):
        return True
    if title.names_rules or title.words_its_items:
        return False
    firm = sum(force_of(each) == Force.FIRM for each in _items_of(block))
    is_in_process = any(each.is_a("procedure") for each in context.titles[-2:])
    return (is_in_process or not context.is_personal) and 3 * firm < len(block.children)
