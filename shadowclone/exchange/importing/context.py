"""What the headings and lead-ins above a passage say about it."""

import re
from typing import NamedTuple

from shadowclone.exchange.importing.sentences import Force, force_of, pattern, plain, words

_LONGEST_TOPIC = 5
_MOST_CHARACTERS = 300


class Title(NamedTuple):
    """A heading, or a line that leads in to a list."""

    text: str
    line: int
    is_shown: bool = True
    """False for a file's title, which names the project and limits nothing."""

    @property
    def said(self) -> str:
        bare = re.sub(r"\(.*\)|[^\w\s'.-]", " ", self.text.lower().replace("’", "'"))
        return " ".join(bare.replace("_", " ").split()).strip(" .-")

    @property
    def name(self) -> str:
        return self.text.rstrip(":： ")

    def is_a(self, kind: str) -> bool:
        return pattern(kind).search(self.said) is not None

    def is_only(self, kind: str) -> bool:
        """Return whether it names that kind of section, and no topic beside it."""
        rest = pattern(kind).sub("", self.said)
        return rest != self.said and words("generic").issuperset(re.findall(r"[^\W\d]\S*", rest))

    @property
    def words_its_items(self) -> bool:
        """Whether it says what is to be done with the items below it, as "Never" does."""
        return any(map(self.is_a, ("negative_section", "negative_elsewhere", "asking_section")))

    @property
    def names_rules(self) -> bool:
        return self.is_a("rule_section") or self.is_a("convention_section")

    @property
    def holds_no_rules(self) -> bool:
        is_void = pattern("void_section").search(self.text)
        return bool(is_void) or (self.is_shown and self.is_only("idle_section"))

    @property
    def limit(self) -> str:
        """Return it as the start of a rule, or nothing if it would add nothing to one."""
        text = pattern("lead_in_tail").sub("", self.name).rstrip(", ")
        if not self.is_shown or self.words_its_items or self.said.endswith("instead"):
            return ""
        # However long it is, a condition that is left out would widen the rule.
        if found := pattern("limiting_word").search(text):
            before, after = (
                Title(e, 0).said.split() for e in (text[: found.start()], text[found.end() :])
            )
            if not words("generic").issuperset(after):
                is_idle = words("generic").issuperset(before)
                return text[found.start()].upper() + text[found.start() + 1 :] if is_idle else text
            if not before:
                return ""
        if pattern("pointer").search(text):
            return ""
        if self.is_only("descriptive_section") or self.is_only("outdated_section"):
            return ""
        topic = _without_generic_end(re.sub(r" *\([^()]*\)$", "", text))
        # "Style and naming" is about more than naming.
        is_wide = not all(map(_without_generic_end, re.split(r" (?:and|&) |, ", topic)))
        is_remark = pattern("remark").search(topic) or force_of(topic) == Force.FIRM
        is_long = len(re.sub(r"\(.*", "", text).split()) > _LONGEST_TOPIC
        return "" if is_wide or is_remark or is_long else topic


class Context(NamedTuple):
    titles: tuple[Title, ...] = ()
    is_personal: bool = False
    """Whether the whole file is one of preferences, in which few words may be a rule."""
    is_step: bool = False
    """Whether the passage is one step of a procedure."""
    is_in_doubt: bool = False
    """Whether a "Don't:" further up may or may not be meant for it."""

    def under(self, title: Title) -> "Context":
        return self._replace(titles=(*self.titles, title))

    @property
    def outer(self) -> "Context":
        return self._replace(titles=self.titles[:-1])

    @property
    def nearest(self) -> Title:
        return self.titles[-1] if self.titles else Title("", 0)

    @property
    def holds_no_rules(self) -> bool:
        return any(each.holds_no_rules for each in self.titles)

    @property
    def holds_only_bans(self) -> bool:
        """Whether it is under "Deprecated", which may be said of the rules or of what they ban."""
        return any(each.is_only("outdated_section") for each in self.titles)

    @property
    def wording(self) -> Title | None:
        """The title that says what to do with the items, where they do not say so themselves."""
        for title in reversed(self.titles):
            if title.words_its_items or title.is_a("positive_section"):
                return title if title.words_its_items else None
        return None

    @property
    def convention(self) -> Title | None:
        """The title that calls the items rules, so that even a plain statement is one."""
        title = self.nearest
        is_named = title.is_a("convention_section") and not title.is_a("descriptive_section")
        is_name = title.is_shown and len(title.said.split()) <= _LONGEST_TOPIC
        return title if is_named and is_name and not self.is_step else None

    @property
    def needed(self) -> Force:
        """How firm a passage must be here, to count as a rule."""
        if self.is_step:
            return Force.FIRM
        for title in reversed(self.titles):
            if title.names_rules:
                return Force.CONVENTION if title.is_shown or self.is_personal else Force.ORDER
            if title.is_shown and title.is_a("descriptive_section"):
                return Force.FIRM
        return Force.CONVENTION if self.is_personal else Force.ORDER

    def prefix(self, text: str) -> str:
        """Return the titles that limit the text and that it does not repeat, as its start."""
        limits = list(dict.fromkeys(filter(None, (each.limit for each in self.titles))))
        new = (e for e in limits if "`" in e or not _stems(e) <= _stems(text))
        return "".join(f"{each}: " for each in new)


def title_of(text: str, line: int, is_shown: bool = True) -> Title:
    name = re.sub(r"^(?:\d+|[IVX]+)[.)] +", "", plain(text))
    # Each passage below it looks at it again.
    return Title(name[:_MOST_CHARACTERS], line, is_shown)


def _without_generic_end(text: str) -> str:
    kept = text.split()
    while kept and Title(kept[-1], 0).said in {"", *words("generic")}:
        kept.pop()
    return " ".join(kept).rstrip(",")


def _stems(text: str) -> set[str]:
    said = re.sub(r"`[^`]*`", "", text.lower())
    return {re.sub(r"(?<=\w{3})(?:ing|s)$", "", each) for each in re.findall(r"[\w#+]+", said)}
