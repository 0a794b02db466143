"""Cuts a paragraph into the pieces that could each stand alone."""

import re
from itertools import accumulate

from shadowclone.core.text import split_comments
from shadowclone.exchange.importing.sentences import (
    Force,
    force_of,
    is_ban,
    is_order,
    leans_back,
    may_refer_back,
    narrows,
    plain,
    sentences_in,
    starts_with_verb,
)
from shadowclone.profile.blocks import Block, introduces

LONGEST_WITH_FACTS = 260

_WRAP_COLUMN = 70


def statements_in(paragraph: Block) -> list[tuple[str, range]]:
    """Return a paragraph whole, or its lines if each was written to stand alone."""
    found: list[tuple[list[str], range]] = []
    earlier, whole = "", plain(paragraph.content)
    is_prose = whole[:1].isupper() or whole.endswith((".", ":"))
    for number, line in enumerate(paragraph.content.split("\n"), paragraph.first):
        text = plain(split_comments(line)[0])
        is_full = len(earlier) + len(text.partition(" ")[0]) >= _WRAP_COLUMN
        is_cut = whole.endswith(".") and text[:1].islower() and len(earlier) > _WRAP_COLUMN // 2
        starts_anew = text[:1].isupper() and (starts_with_verb(text) or is_ban(text))
        starts_anew = starts_anew or bool(re.match(r"\*\*[^*]+(?::\*\*|\*\*:)", line))
        is_wrapped = is_prose and (is_full or is_cut) and (not starts_anew or may_refer_back(text))
        goes_on = earlier.endswith((",", " and", " or", " the", " to")) or leans_back(text)
        if found and not introduces(earlier) and (goes_on or is_wrapped):
            parts, own = found.pop()
            parts.append(line.strip())
            found.append((parts, range(own.start, number + 1)))
        else:
            found.append(([line], range(number, number + 1)))
        earlier = text
    return [(" ".join(parts), own) for parts, own in found]


def groups_in(text: str) -> list[str]:
    """Return each sentence with those that lean on it, as far as they make a short rule."""
    groups: list[list[str]] = []
    for sentence in sentences_in(text):
        if groups and _belongs_to(groups[-1][-1], sentence):
            groups[-1].append(sentence)
        else:
            groups.append([sentence])
    return [_shortened(each) for each in groups]


def _shortened(group: list[str]) -> str:
    ends = list(accumulate(len(each) + 1 for each in group))
    if ends[-1] <= LONGEST_WITH_FACTS:
        return " ".join(group)
    fitting = (n for n, end in enumerate(ends) if end <= LONGEST_WITH_FACTS)
    last = max((n for n in fitting if force_of(group[n]) >= Force.ORDER), default=-1)
    if any(map(narrows, group[max(last, 0) + 1 :])):
        return ""
    # A long sentence is more order than description only if it starts as one.
    return " ".join(group[: last + 1]) or (group[0] if is_order(group[0]) else "")


def force_in(text: str) -> Force:
    return max(map(force_of, sentences_in(text)), default=Force.NONE)


def _belongs_to(earlier: str, sentence: str) -> bool:
    is_short = len(sentence.split()) <= 3 and (sentence.isupper() or is_ban(sentence))
    is_aside = (is_short or sentence[0].islower()) and force_of(earlier) >= Force.ORDER
    is_answer = earlier.endswith("?")
    return is_answer or is_aside or leans_back(sentence) or may_refer_back(sentence)
