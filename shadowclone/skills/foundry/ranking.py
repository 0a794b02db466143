"""Picks the shapes that are worth a tool: those whose few argument sets keep coming back.

Variation alone is no sign of that. `sed -n <str> <path>` varies endlessly, and nobody wants it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache

from shadowclone.core.ids import short_id
from shadowclone.skills.foundry.shapes import Shape, shape_of

MOST_SHOWN = 10
_FEWEST_SETS = 2
_LEAST_REUSE = 3
# About what it takes to name a script. A command with less fixed text is no longer than that.
_SHORTEST = 24

_shape_of = lru_cache(maxsize=4096)(shape_of)


@dataclass
class ProposedTool:
    """A command shape that could become a script, with counts of how it was used."""

    owner: str
    shape: Shape
    arguments: Counter[tuple[str, ...]] = field(default_factory=Counter)
    outcomes: Counter[bool | None] = field(default_factory=Counter)
    scopes: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        return short_id(self.owner, str(self.shape))

    @property
    def scope(self) -> str:
        return min(self.scopes) if len(self.scopes) == 1 else self.owner

    @property
    def uses(self) -> int:
        return self.outcomes.total()

    @property
    def reuse(self) -> float:
        """Return the mean number of uses for each distinct set of arguments."""
        return self.uses / len(self.arguments)

    @property
    def constants(self) -> list[str | None]:
        """Return, for each hole, the one value that it always had, or None for a parameter."""
        columns = map(set, zip(*self.arguments, strict=True))
        constants = [values.pop() if len(values) == 1 else None for values in columns]
        # A checkout's own path would lead every other clone and worktree back to it.
        return [
            None if value and lead.endswith("cd ") and value.lstrip("'\"")[:1] in "/~" else value
            for lead, value in zip(self.shape.pieces, constants, strict=False)
        ]

    @property
    def usage(self) -> str:
        """Return the command with its constants filled in, and `<kind>` for each parameter."""
        pairs = zip(self.constants, self.shape.holes, strict=True)
        return self.shape.filled([value or f"<{hole.kind}>" for value, hole in pairs])

    @property
    def qualifies(self) -> bool:
        """Return whether it is reused enough, long enough and safe enough to be proposed."""
        if len(self.arguments) < _FEWEST_SETS or self.reuse < _LEAST_REUSE:
            return False
        constants, holes = self.constants, self.shape.holes
        takes_code = any(v is None and h.is_code for v, h in zip(constants, holes, strict=True))
        only_failed = self.outcomes[False] and not self.outcomes[True]
        fixed = len(self.shape.filled([value or "" for value in constants]))
        return fixed >= _SHORTEST and not takes_code and not only_failed


@dataclass
class ToolGroup:
    """The same command, as each owner for whom it qualifies has used it. The best comes first."""

    tools: list[ProposedTool]

    @property
    def first(self) -> ProposedTool:
        """The tool that stands for all, since their scripts are the same."""
        return self.tools[0]

    @property
    def scopes(self) -> list[str]:
        return [tool.scope for tool in self.tools]

    @property
    def uses(self) -> int:
        return sum(tool.uses for tool in self.tools)

    @property
    def argument_sets(self) -> int:
        return sum(len(tool.arguments) for tool in self.tools)


class Foundry:
    """Collects commands by shape, and ranks the tools that they suggest.

    One owner's commands never count towards another's tool.
    """

    def __init__(self) -> None:
        self._tools: dict[str, dict[Shape, ProposedTool]] = defaultdict(dict)

    def add(
        self, command: str, scope: str, owner: str, succeeded: bool | None
    ) -> ProposedTool | None:
        if (found := _shape_of(command)) is None or not found[1]:
            return None
        shape, values = found
        tools = self._tools[owner]
        tool = tools.get(shape) or tools.setdefault(shape, ProposedTool(owner, shape))
        tool.arguments[values] += 1
        tool.outcomes[succeeded] += 1
        tool.scopes.add(scope)
        return tool

    def ranked(self, decided: Collection[str] = ()) -> list[ToolGroup]:
        """Return the best commands that are not decided on, each once."""
        found = (
            tool for tools in self._tools.values() for tool in tools.values() if tool.qualifies
        )
        waiting = (tool for tool in found if tool.id not in decided)
        groups: dict[tuple[Shape, str], ToolGroup] = {}
        for tool in sorted(waiting, key=lambda tool: (-tool.reuse, -tool.uses, tool.id)):
            groups.setdefault((tool.shape, tool.usage), ToolGroup([])).tools.append(tool)
        return list(groups.values())[:MOST_SHOWN]
