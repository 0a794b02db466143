"""Puts into a passage what its author said by a title, a sign or a block of code beside it."""

import re

from shadowclone.exchange.importing.context import Title
from shadowclone.exchange.importing.sentences import (
    Force,
    force_of,
    is_ban,
    is_firm,
    is_order,
    pattern,
    plain,
    sentences_in,
    starts_with_verb,
)
from shadowclone.profile.blocks import Block
from shadowclone.profile.guard_lines import code_span

_CROSSED = ("❌", "🚫", "⛔", "✗", "✘")
_MOST_COMMANDS = 4


def as_told_by(title: Title, item: str) -> str:
    """Return an item of a list such as "Never" or "Ask first", in words that say so.

    It is empty where the item may as well say what to do instead.
    """
    is_contrast = re.match(r"(?i)[^;:—]* (?:instead of|rather than) ", item)
    if is_order(item) and (title.is_a("fault_section") or (is_contrast and "avoid" in title.said)):
        return ""
    if title.is_a("asking_section") or title.is_a("negative_elsewhere"):
        return f"{title.name}: {item}"
    if not title.is_a("strict_section"):
        return _as_ban(item)
    return f"Never {_lowered(item)}" if _is_one_order(item) else f"Not allowed: {item}"


def with_sign(marked: str) -> str:
    """Return a line as plain text. A cross in front of it becomes a word."""
    text = plain(marked)
    is_crossed = marked.lstrip("* ").startswith(_CROSSED) and not text.endswith(":")
    if not is_crossed or not text or is_ban(text):
        return text
    if force_of(text) == Force.FIRM and not is_order(text):
        return text if re.search(r"(?i)\b(?:never|not|no|forbidden)\b|n't", text) else ""
    if is_firm(text):
        return ""
    is_example = re.fullmatch(r"[`\"].*[`\"](?: *[(#-].*)?\W*", text)
    is_labelled = pattern("example_label").fullmatch(text.partition(":")[0])
    return "" if is_example or is_labelled else _as_ban(text)


def before_code(lead_in: str, following: Block | None) -> str:
    """Return a sentence that ends in a colon as a whole one, or nothing if it needs its code."""
    sentence = re.sub(r"(?i),? (?:like (?:so|this)|for example|e\.g\.)$", "", lead_in.rstrip(":："))
    is_timed = re.search(r"(?i)\b(?:always|before|after|must)\b", sentence)
    if is_timed and re.search(r"(?i)\brun\b", sentence):
        code = following.content if following and following.kind in ("fence", "code_block") else ""
        lines = (re.sub(r"(?:^|\s)#.*|^\$ ", "", each).strip() for each in code.split("\n"))
        commands = list(filter(None, lines))
        is_short = all(len(each) <= 80 and not each.endswith("\\") for each in commands)
        if not (is_short and 0 < len(commands) <= _MOST_COMMANDS):
            return ""
        sentence = re.sub(r"(?i) (?:the following|these|this)(?: commands?)?\b", "", sentence)
        return f"{sentence}: {', '.join(map(code_span, commands))}"
    is_open = re.search(
        r"(?i)\b(?:with|use|using|run|via|as|is|are|be|by|to|in|do|add|\w+ing)$", sentence
    )
    return f"{sentence}." if force_of(sentence) == Force.FIRM and not is_open else ""


def _as_ban(text: str) -> str:
    if _is_one_order(text):
        return f"Don't {_lowered(text)}"
    is_phrase = text[:1].isascii() and not _has_parts(text)
    return f"Avoid {_lowered(text)}" if is_phrase else f"Avoid this: {text}"


def _is_one_order(text: str) -> bool:
    return starts_with_verb(text) and not re.match(r"[^`]{1,25}:", text)


def _has_parts(text: str) -> bool:
    return len(sentences_in(text)) > 1 or bool(re.match(r"[^`]{1,40}(?::| [-–—] )", text))


def _lowered(text: str) -> str:
    return text[0].lower() + text[1:] if text[1:2].islower() else text
