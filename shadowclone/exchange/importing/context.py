"""What the headings and lead-ins above a passage say about it."""

import re
from typing import NamedTuple

from shadowclone.exchange.importing.sentences import Force, pattern, plain, words

_MAX_WORDS = 14
_SHOWN = 2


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
    def is_negative(self) -> bool:
        return pattern("negative_section").search(self.said) is not None

    @property
    def condition(self) -> str:
        """Return it as the start of a rule, or nothing if it would add nothing to one."""
        text = re.sub(r"^(?:\d+[.)]|\d+\.\d+\.?) +", "", self.text).rstrip(":： ")
        text = re.sub(
            r"(?i),? (?:please )?(?:follow|use|apply|keep|do) (?:these|the following)\b.*", "", text
        )
        kept = text.split()
        while kept and Title(kept[-1], 0).said in {"", *words("generic")}:
            if pattern("condition").match(text) and len(kept) > 1:
                break
            kept.pop()
        is_idle = not self.is_shown or self.is_negative or pattern("pointer").search(text)
        return "" if is_idle or len(kept) > _MAX_WORDS else " ".join(kept).rstrip(",")


class Context(NamedTuple):
    titles: tuple[Title, ...] = ()
    is_personal: bool = False
    """Whether the whole file is one of preferences, in which few words may be a rule."""
    is_step: bool = False
    """Whether the passage is one step of a procedure."""

    def under(self, title: Title) -> "Context":
        return self._replace(titles=(*self.titles, title))

    @property
    def is_negative(self) -> bool:
        """Whether the passages are things not to do, though they may not say so."""
        nearest = (e for e in reversed(self.titles) if e.is_negative or e.said in ("do", "instead"))
        return next(nearest, Title("", 0)).is_negative

    @property
    def needed(self) -> Force:
        """How firm a passage must be here, to count as a rule."""
        if self.is_step:
            return Force.FIRM
        for title in reversed(self.titles):
            if title.is_negative or pattern("rule_section").search(title.said):
                return Force.CONVENTION if title.is_shown or self.is_personal else Force.ORDER
            if title.is_shown and pattern("descriptive_section").search(title.said):
                return Force.FIRM
        return Force.CONVENTION if self.is_personal else Force.ORDER

    @property
    def prefix(self) -> str:
        """The titles that limit the passage, as the start of its rule."""
        telling = (e for e in self.titles if not _only_describes(e))
        conditions = list(dict.fromkeys(filter(None, (each.condition for each in telling))))
        return "".join(f"{each}: " for each in conditions[-_SHOWN:])


def title_of(text: str, line: int, is_shown: bool = True) -> Title:
    return Title(plain(re.sub(r"^([*_])(.*)\1$", r"\2", plain(text))), line, is_shown)


def _only_describes(title: Title) -> bool:
    rest = pattern("descriptive_section").sub("", title.said)
    return rest != title.said and words("generic").issuperset(rest.split())
