"""Reads a finished rule as demands: single things that it asks for or forbids.

The learner's `Meaning` is two bags of terms, which suits grouping what was said in passing. To
tell the user of a conflict takes more: which condition belongs to which demand.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shadowclone.profile.language.lead_ins import (
    CODE,
    LIMITING,
    Sentence,
    split_rule,
    starts_with_verb,
)
from shadowclone.profile.language.meaning import meaning_of
from shadowclone.profile.language.terms import Terms, families_in, listed, root_of, terms_in

_MAX_CHARACTERS = 4000
_MAX_DEMANDS = 60
_ACTIONS = ("use", "writ", "run")
_OCCASION = r"(?:when|whenever|if|while|before|after|once|prior to)\b"
_EXCEPTING = r"(?:unless|without|until|except|other than|outside|apart from)\b"

_FOREIGN = re.compile(
    r"[^\W\x00-\u024f]|\b(?:siempre|nunca|sempre|não|usa|usar|immer|niemals|nie|nicht|kein\w*"
    r"|verwende\w*|benutze|toujours|jamais|utilise[rz]|utilise (?:des|les))\b",
    re.I,
)
_REASON = re.compile(
    r",? \b(?:because|since|so that|so (?:we|i|you|it|the)|as (?:it|they)|otherwise|which"
    r"|to (?:avoid|keep|prevent|ensure|save|reduce)|such as|e\.g\.|for example|like this)(?!\w).*",
    re.I,
)
_NEGATOR = re.compile(
    r"\b(?:never|not|no(?![- ]verify| (?:more|longer|less|fewer) than)|\w+n't|dont|cannot|avoid\w*"
    r"|stop|refrain from|(?:stay away|steer clear) \w+|forbidden|banned|prohibited|disallowed"
    r"|discouraged|deprecated|off[- ]limits|instead of|rather than|nothing|hate|dislike"
    r"|under no circumstances|no need to)\b|[❌🚫⛔]",
    re.I,
)
_OMITS = re.compile(
    r"(?i)\b(?:(?:skip|omit|forget|bypass)\w*|leave (?:out|off)|disable|turn off)\b"
)
_REMARK = re.compile(
    r"(?:it|its|it's|they|they're|that|that's|this|there)\b"
    r"(?! (?:project|repo|codebase|is (?:ok|fine)))"
    r"(?! (?:ok|okay|fine) to)|.*\b(?:is|are|was|were|will|would|breaks|fails|causes)\b"
    r"(?!.*\b(?:allowed|fine|ok|okay|required|mandatory|forbidden|banned|prohibited|preferred)\b)",
    re.I,
)
_CONTRAST = re.compile(
    r"(?i)(?<![,(])(?<!\bdo)(?<!\bdoes)(?<!\bmust)(?<!\bshould)(?<!\bshall)(?<!\bis)(?<!\bare)"
    r"(?<!\bwe)(?<!\byou)(?<!\bi)(?<!\bplease)(?<!\bto)(?<!\bmay)(?<!\bcan)(?<!\bwill)(?<!\btry)"
    r"(?<!\bif) (?:and |but )?(?=(?:not|never|instead of|rather than)\b)"
)
_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in {
        r"\b(?:where|when|whenever|wherever|if) (?:possible|you can)\b|\bfrom now on\b": "",
        r"\bunder no circumstances\b": "never",
        r"\b(?:not|no) (?:more|longer) than\b": "at most",
        r"\bno (?:less|fewer) than\b": "at least",
        r"\b(\d+)(?: \w+)? or (?:less|fewer)\b": r"at most \1",
        r"\b((?:prefer|favou?r|use|choose) .+?) over (?!\d)": r"\1, not ",
        r"\b(prefer (?!to |not ).+?) to ": r"\1, not ",
        r"\b(?:replace|swap) (.+?) (?:with|by|for) (.+)": r"use \2, not \1",
        r"\b(?:switch|migrat|mov|convert)\w* (?:\w+ )?from (.+?) to (.+)": r"use \2, not \1",
        r"^only (.+?) (?:when|if|after|once) (?=I |asked|told)": r"never \1 unless ",
        r"^(.+?) only (?:when|if|after|once) (?=I |asked|told)": r"never \1 unless ",
        r"^(?:always )?(?:ask|check with me) first (?=before)": "ask ",
        r"^keep (.+) out of (?:git|the repo\w*|version control|commits)": r"never commit \1",
        r"\bsquash and merge\b": "squash",
        r"\b(merge (?!into).+ into) (?:your |the |a )?(\w+)": r"\1 into_\2",
        r"^((?:always |never |don't |do not |avoid )?)chang(?:e|ing) ": r"\1edit ",
        r"\b(use \S+) to (?!do\b)": r"\1 for ",
        r"^((?:always )?(?:commit|push|merge|deploy)\b.*) automatically": r"\1 without asking",
        r"\bat the end of\b": "to",
        r"\btests? first$": "tests before implementing",
        r"\b(before|after) (?:writing |you write )?(?:the |any )?code$": r"\1 implementing",
        r"\((?=not |never |except |unless |only )([^)]*)\)": r", \1,",
        r" ?\((?![^)]*\ue000)[^)]+\)|\(\)": "",
    }.items()
]


class Demand(NamedTuple):
    """One thing that a rule asks for or forbids."""

    is_wanted: bool
    terms: Terms
    action: str = ""
    """`use`, `writ` or `run`, which are too general to be terms."""
    limits: Terms = frozenset()
    """Where or for what it holds: "in Python"."""
    occasion: Terms = frozenset()
    """When it holds: "before you commit"."""
    order: str = ""
    """`before` or `after` the occasion, if it says so."""
    excepted: Terms = frozenset()
    topics: Terms = frozenset()
    """The subjects that its headings name."""
    words: str = ""
    """As written, with code in backticks, and without the occasion."""
    is_contrast: bool = False
    """Whether it only names what another demand replaces: "..., not npm"."""


@lru_cache(maxsize=20_000)
def demands_of(text: str) -> tuple[Demand, ...]:
    """Return what a rule asks for and forbids. Its text may begin with headings."""
    sentences, code = split_rule(text[:_MAX_CHARACTERS])
    found: list[Demand] = []
    for sentence in sentences:
        if is_foreign(sentence.text):
            found += _foreign_demands(sentence, code)
        elif not (found and _is_remark(sentence.text)):
            found += _Reader(sentence, code).read()
    return tuple(dict.fromkeys(found))[:_MAX_DEMANDS]


def is_foreign(text: str) -> bool:
    """Return whether a text is in another language than English."""
    return bool(_FOREIGN.search(text))


def _is_remark(text: str) -> bool:
    """Return whether words that follow a demand only comment on it: "npm is slow"."""
    is_order = starts_with_verb(text) or re.match(rf"(?i)never|do ?n|always|{LIMITING}", text)
    return not is_order and bool(_REMARK.match(text))


def _foreign_demands(sentence: Sentence, code: list[str]) -> Iterator[Demand]:
    text = CODE.sub(lambda mark: f"`{code[int(mark[1])]}`", sentence.text)
    meaning = meaning_of(text)
    limits = frozenset(terms_in(" ".join(sentence.conditions)))
    for is_wanted, side in ((not sentence.is_banned, meaning.wanted), (False, meaning.unwanted)):
        if terms := frozenset(map(root_of, side)):
            # Which side a piece of code is on is known only if there is one side.
            yield Demand(is_wanted, terms, limits=limits, words="" if meaning.unwanted else text)


class _Reader:
    """Reads one English sentence, from left to right."""

    def __init__(self, sentence: Sentence, code: list[str]) -> None:
        self._sentence, self._code = sentence, code
        topics = listed("subjects").intersection(terms_in(" ".join(sentence.topics)))
        self._blank = Demand(not sentence.is_banned, frozenset(), topics=topics)
        self._found: list[Demand] = []
        self._verb = ""

    def read(self) -> list[Demand]:
        text = _REASON.sub("", self._sentence.text)
        for pattern, replacement in _REWRITES:
            text = pattern.sub(replacement, text)
        for condition in self._sentence.conditions:
            self._blank = self._limited(self._blank, condition)
        text = re.sub(r"(?i) (?:and|but) (?=always|don'?t|do not|avoid)| but ", ", ", text)
        for segment in filter(None, map(str.strip, _CONTRAST.sub(", ", text).split(","))):
            self._read_segment(re.sub(r"(?i)^(?:and|but|then) ", "", segment))
        return [each for each in self._found if each.terms or each.words]

    def _read_segment(self, segment: str) -> None:
        if re.match(rf"(?i)(?:only )?(?:{LIMITING}|{_EXCEPTING})", segment):
            # People leave the comma out: "Before you commit run the tests".
            condition, *rest = re.split(
                r"(?<!\byou)(?<!\bwe)(?<!\bto)(?<!\bI) (?=(?:use|run|always|never|do not|don't) )",
                segment,
                maxsplit=1,
            )
            if self._found and not rest:
                self._found = [new for old in self._found for new in self._under(old, condition)]
            else:
                self._blank = self._limited(self._blank, condition)
            segment = "".join(rest)
        if not segment or (self._found and _is_remark(segment)):
            return
        body, *conditions = re.split(rf"(?i) (?={_OCCASION}|{_EXCEPTING})", segment)
        start = len(self._found)
        self._read_items(body)
        for condition in conditions:
            self._found[start:] = [
                new for old in self._found[start:] for new in self._under(old, condition)
            ]

    def _read_items(self, body: str) -> None:
        """Read a list, whose items share a verb, a sense and a place unless they have their own."""
        is_listed = bool(re.search(r"(?i)\b(?:or|nor)\b", body)) or " " not in body
        is_wanted = self._found[-1].is_wanted if self._found else self._blank.is_wanted
        if self._found and not is_listed and (starts_with_verb(body) or "instead" in body):
            is_wanted = True
        is_ban = bool(_NEGATOR.search(body)) or not is_wanted
        # To allow one thing or another demands neither.
        items = re.split(r"(?i)(?:^| )(?:and|or|nor) " if is_ban else r"(?i) and ", body)
        items = [each for each in items if each]
        for number, item in enumerate(items):
            if number and re.match(r"(?i)use |prefer ", item):
                is_wanted = True
            if _NEGATOR.search(item):
                is_wanted = bool(_OMITS.search(item))
            elif _OMITS.search(item):
                is_wanted = not is_wanted
            bare = _OMITS.sub("", _NEGATOR.sub("", item))
            bare = re.sub(
                r"(?i)^\s*(?:(?:do|please|we|you|i|must|should|ever|always) +)*", "", bare
            )
            bare = re.sub(r"^(?:the|an?) ", "", bare) if _OMITS.search(item) else bare
            following = items[number + 1] if number + 1 < len(items) else ""
            if " " not in bare.strip() and starts_with_verb(bare) and starts_with_verb(following):
                bare += " " + following.partition(" ")[2]  # "Never commit or push to main".
            is_contrast = bool(self._found and re.match(r"(?i)not |instead of|rather than", item))
            self._add(bare.strip(), is_wanted, is_contrast)

    def _add(self, item: str, is_wanted: bool, is_contrast: bool) -> None:
        core, *places = re.split(r"(?i) (?=(?:in|for|inside|within|during|on) )", item)
        # "Check for errors with make": the means is no part of the place.
        for number, place in enumerate(places):
            places[number], *means = re.split(r" (?=(?:with|using|via|by|must|should) )", place)
            core = " ".join([core, *means])
        last, terms = self._found[-1] if self._found else None, self._terms(core)
        limits = frozenset(self._terms(" ".join(places))) - set(_ACTIONS)
        is_noun = not starts_with_verb(item)
        if not is_noun:
            self._verb = item.split()[0]
        elif (
            last and last.limits > self._blank.limits and not limits and is_wanted == last.is_wanted
        ):
            if listed("languages").union(listed("subjects")).issuperset(terms):
                self._found.append(last._replace(limits=self._blank.limits.union(terms)))
                return
        elif last:
            terms, item = [*self._terms(self._verb), *terms], f"{self._verb} {item}".strip()
        action = next((each for each in terms if each in _ACTIONS), "")
        own = frozenset(terms).difference(_ACTIONS)
        if (languages := own & listed("languages")) != own:
            own, limits = own - languages, limits | languages
        if "mock" in own:
            limits -= {"test"}  # Where else?
        if not own:
            own, limits = limits, frozenset()
        elif last and is_contrast and not limits:
            limits = last.limits
        elif last and limits and last.limits == self._blank.limits and (is_contrast or is_noun):
            self._found[-1] = last._replace(limits=last.limits | limits)
        # "The comment" or "`commit`" only names a thing, unless that is a choice.
        is_name = is_wanted and not action and re.match(r"(?i)(?:the|an?) |\ue000", item)
        if is_name and len(own) == 1 and not families_in(own):
            own = frozenset()
        words = CODE.sub(lambda mark: f"`{self._code[int(mark[1])].replace('`', '')}`", item)
        self._found.append(
            self._blank._replace(
                is_wanted=is_wanted,
                terms=own,
                action=action,
                limits=self._blank.limits | limits,
                words=words,
                is_contrast=is_contrast,
            )
        )

    def _under(self, demand: Demand, condition: str) -> list[Demand]:
        """Return what a demand comes to under a condition that follows it."""
        word, terms = condition.split()[0].lower(), frozenset(self._terms(condition))
        if word != "without" and not (word in ("unless", "until") and "ask" in terms):
            return [self._limited(demand, condition)]
        action = next((each for each in _ACTIONS if each in terms), "")
        step = self._blank._replace(terms=terms.difference(_ACTIONS), action=action)
        step = step._replace(occasion=demand.terms | demand.limits, order="before")
        # "Never push without asking" is "ask before you push".
        return [demand, step._replace(is_wanted=False)] if demand.is_wanted else [step]

    def _limited(self, demand: Demand, condition: str) -> Demand:
        terms = frozenset(self._terms(condition)).difference(_ACTIONS)
        condition = condition.lower().strip().removeprefix("only ")
        if re.match(_EXCEPTING, condition):
            return demand._replace(excepted=demand.excepted | terms)
        if not re.match(_OCCASION, condition):
            return demand._replace(limits=demand.limits | terms)
        order = {"before": "before", "prior": "before", "after": "after"}.get(condition.split()[0])
        languages = terms & listed("languages")
        return demand._replace(
            limits=demand.limits | languages,
            occasion=demand.occasion | terms - languages,
            order=demand.order or order or "",
        )

    def _terms(self, text: str) -> list[str]:
        return terms_in(CODE.sub(lambda mark: self._code[int(mark[1])], text))
