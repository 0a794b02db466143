"""Splits a rule into its sentences, each with what its headings and lead-ins make of it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shadowclone.profile.language.terms import listed, roots_in, terms_in

CODE = re.compile("\ue000(\\d+)\ue001")
"""Stands for a piece of code, so that nothing in it is taken for punctuation or a cue."""
LIMITING = r"(?:in|for|on|inside|within|during|when|whenever|if|while|before|after|once|prior to)\b"

_FENCE = re.compile(r"^[ \t]*(```+|~~~+)[ \t]*(\w*).*\n((?s:.*?))(?:^[ \t]*\1|\Z)", re.M)
_INDENTED = re.compile(r"(?<=\n\n)(?: {4,}(?![-*+] |\d+\. )\S.*\n?)+")
_SPAN = re.compile(r"(`+)([^`]+)\1")
_SHELLS = ("", "sh", "bash", "zsh", "shell", "console", "fish", "text", "terminal")
_ITEM = re.compile(r"\n([ \t]*)(?:[-*+]|\d+[.)]) +")
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)[.!?](?:\s+|$)|[;。]\s*|\s+(?:--?|–)\s+|\s*—\s*")
_NEGATIVE = re.compile(
    r"\b(?:never|avoid\w*|don'?t'?s?|not|no|nos|forbidden|banned|prohibited|disallowed|bad|wrong"
    r"|anti-?patterns?|mistakes|deprecated|discouraged|incorrect|off[- ]limits|stop|hate"
    r"|dislike)\b|[❌🚫⛔]"
)
_BOTH = re.compile(r"\b(?:do'?s?|always|good) ?(?:and|&|/|vs\.?|or) ?(?:do ?n|never|bad)")
_FILLER = re.compile(
    r"\b(?:do|does|these|this|those|the|following|any|of|things?|what|to|you|we|i|must|should|ever"
    r"|list|rules?|practices?|patterns?|habits?|common|allowed|strictly|absolutely|please|hard|under"
    r"|circumstances|commands?|tools?|actions?|examples?|at|all|costs?|like|important|are|is|that"
    r"|want|below|always|often|usually|pitfalls|operations?)\b|[^\w\s]"
)
_TAKES_OBJECT = re.compile(
    r"use|prefer|run|commit|edit|touch|modify|import|add|write|call|install|delete|log|mock|push to"
)
_TOPIC_NOUN = re.compile(
    r"\w+ (?:only|code|files?(?: only)?|messages?|style|rules?|conventions?|guidelines?|policy"
    r"|process|workflow|names?|order|commands?|steps?|system|setup|strategy|notes?|hygiene"
    r"|format|titles?|checklist|and \w+)"
)


class Sentence(NamedTuple):
    """One sentence of a rule, with its code replaced by `CODE` marks."""

    text: str
    is_banned: bool = False
    """Whether it stands under a heading such as "Never do these"."""
    conditions: tuple[str, ...] = ()
    topics: tuple[str, ...] = ()
    """The headings that only name a subject."""


def split_rule(text: str) -> tuple[list[Sentence], list[str]]:
    """Return a rule's sentences, and the pieces of code that their marks stand for.

    A block of code ends with a line break. One that is not for a shell is left empty.
    """
    code: list[str] = []

    def marked(piece: str) -> str:
        code.append(piece)
        return f"\ue000{len(code) - 1}\ue001"

    text = text.replace("’", "'").replace("\ue000", "").replace("\r", "")
    if "\n" in text:
        text = _FENCE.sub(lambda m: marked(m[3] * (m[2].lower() in _SHELLS) + "\n") + "\n", text)
        text = _INDENTED.sub(lambda m: marked(m[0] + "\n") + "\n", text)
    text = _SPAN.sub(lambda m: marked(m[2].strip().replace("\n", " ")), text).replace("**", "")
    first, *nested = _ITEM.split(text)
    items = [(-1, first), *zip(map(len, nested[::2]), nested[1::2], strict=True)]
    sentences: list[Sentence] = []
    above: list[tuple[int, Sentence]] = []
    for number, (depth, item) in enumerate(items):
        above = [each for each in above if each[0] < depth]
        has_children = number + 1 < len(items) and items[number + 1][0] > depth
        item = " ".join(item.split())
        found, context = _read_item(item, above[-1][1] if above else Sentence(""), has_children)
        sentences += found
        above.append((depth, context))
    return sentences, code


def starts_with_verb(text: str) -> bool:
    words = roots_in(
        re.sub(r"(?i)^(?:\W|always |please |just |only |then |also )*", "", text, count=1)
    )
    return bool(words) and words[0] in listed("verbs") and not text.lstrip().startswith("\ue000")


def _read_item(item: str, context: Sentence, has_children: bool) -> tuple[list[Sentence], Sentence]:
    """Return an item's sentences, and the context that it gives to the items below it."""
    *lead_ins, body = re.split(r":(?: +|$)|：", item + ":" * (has_children and item[-1:] != ":"))
    found: list[Sentence] = []
    for lead_in, following in zip(lead_ins, [*lead_ins[1:], body], strict=False):
        *earlier, last = _SENTENCE_END.split(lead_in.rstrip("."))
        found += _sentences(earlier, context)
        if (inner := _under(context, last, following)) is None:
            found += _sentences([last], context)
            # What follows a ban is its example only if it is code: "Never do this in CI: `x`".
            is_example = CODE.match(following) and _NEGATIVE.search(last.lower())
            inner = context._replace(is_banned=bool(is_example), text="")
        context = inner
    return [*found, *_sentences(_SENTENCE_END.split(body), context)], context


def _sentences(texts: list[str], context: Sentence) -> Iterator[Sentence]:
    # A negative heading bans what the first sentence names. The others say what to do instead.
    for number, text in enumerate(filter(str.strip, texts)):
        opening = f"{context.text} " if context.text and not number else ""
        is_banned = context.is_banned and (not number or bool(CODE.fullmatch(text.strip())))
        yield context._replace(text=opening + text.strip(), is_banned=is_banned)


def _under(context: Sentence, lead_in: str, following: str) -> Sentence | None:
    """Return the context below a heading, or None if it is a sentence in its own right.

    The context's `text` is a verb that the sentences below complete, as in "Never commit:".
    """
    plain = lead_in.lower().strip()
    if _BOTH.search(plain):
        return context._replace(is_banned=False)
    if not plain.startswith(("never", "not ", "do")) and re.match(rf"(?:only )?{LIMITING}", plain):
        condition, _, rest = lead_in.partition(",")
        context = context._replace(conditions=(*context.conditions, condition))
        return _under(context, rest, following) if rest else context
    is_negative = bool(_NEGATIVE.search(plain))
    head, *limit = re.split(rf" (?={LIMITING})", plain, maxsplit=1)
    rest = " ".join(_FILLER.sub(" ", _NEGATIVE.sub(" ", head)).split())
    narrowed = context._replace(conditions=(*context.conditions, *limit))
    if not rest:
        is_positive = bool(re.match(r"always|do\b", plain)) and not is_negative
        return narrowed._replace(is_banned=is_negative or (context.is_banned and not is_positive))
    is_bare = not starts_with_verb(following) and not re.match(r"(?i)it\b|th[ea]\w+ ", following)
    if _TAKES_OBJECT.fullmatch(rest) and is_bare and not _NEGATIVE.match(following.lower()):
        return narrowed._replace(is_banned=is_negative or context.is_banned, text=rest)
    words = plain.split()
    if is_negative:
        # "Testing anti-patterns" is a heading, and "No semicolons" a rule.
        is_heading = not _NEGATIVE.match(plain.removeprefix("do ")) and not starts_with_verb(plain)
        is_heading = is_heading or bool(re.search(r"to avoid$|don'?ts$|patterns$", plain))
        points_on = re.search(r"\b(?:following|below|things|these)\b|\bthis(?: way)?$", head)
        is_heading = bool(points_on) or (is_heading and len(words) < 6)
        return narrowed._replace(is_banned=True) if is_heading else None
    is_order = len(words) > 1 and starts_with_verb(plain) and not words[0].endswith(("ing", "s"))
    if len(words) > 5 or (is_order and not _TOPIC_NOUN.fullmatch(plain)):
        return None
    if re.search(r"\bonly\b|[*]|\w/(?:\s|$)|\.\w|\ue000", plain):
        return context._replace(conditions=(*context.conditions, f"in {lead_in}"))
    places = (listed("languages") | listed("places")).intersection(terms_in(f"in {lead_in}"))
    conditions = (*narrowed.conditions, *(f"in {each}" for each in sorted(places)))
    return context._replace(conditions=conditions, topics=(*context.topics, lead_in))
