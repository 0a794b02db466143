"""Removes what a client wraps round, or splices into, the words that a human typed."""

import re
from bisect import bisect_left
from collections.abc import Iterable

MARKER = "Request from shadowclone."
"""Opens our own prompts. It keeps a client from reading a command there, and marks our chats."""


class Elements:
    """Cuts elements with the given tags out of a prompt, in time linear in its length."""

    def __init__(self, tags: Iterable[str], attribute_limit: int = 200) -> None:
        self._opening = re.compile(rf"<({'|'.join(tags)})((?:\s[^<>]{{0,{attribute_limit}}})?)>")

    def remove(self, text: str) -> str:
        if "<" not in text:
            return text
        kept: list[str] = []
        position = 0
        unclosed: set[str] = set()
        ends: dict[str, list[tuple[int, int]]] = {}
        while opening := self._opening.search(text, position):
            tag, attributes = opening.groups()
            if tag == "pasted_content":
                # Its closing tag repeats its id, so that pasted text cannot close it early.
                closing = f"</{tag}{attributes}>"
                end = -1 if tag in unclosed else text.find(closing, opening.end())
            else:
                closing = f"</{tag}>"
                if tag not in ends:
                    ends[tag] = self._ends(text, tag)
                first = bisect_left(ends[tag], (opening.end(),))
                end = ends[tag][first][1] if first < len(ends[tag]) else -1
            if end >= 0:
                kept.append(text[position : opening.start()])
                position = end + len(closing)
            elif attributes or opening.start() == 0 or text[opening.start() - 1] == "\n":
                # Cut short by the client: all the rest belongs to the element.
                return "".join([*kept, text[position : opening.start()]])
            else:
                # Someone is talking about the tag.
                unclosed.add(tag)
                kept.append(text[position : opening.end()])
                position = opening.end()
        return "".join([*kept, text[position:]])

    def _ends(self, text: str, tag: str) -> list[tuple[int, int]]:
        """Return where each closing tag is, and where an element that is open there really ends.

        Nothing is escaped, so an attached file can hold the same tag, paired or not. The end is
        the first closing tag that no later one lies outside of.
        """
        steps = [(each.start(), 1) for each in self._opening.finditer(text) if each[1] == tag]
        steps += [(each.start(), -1) for each in re.finditer(f"</{tag}>", text)]
        ends: list[tuple[int, int]] = []
        depth, outermost = 0, (len(steps), -1)
        for position, step in sorted(steps, reverse=True):
            if step < 0:
                outermost = min(outermost, (depth, position))
                ends.append((position, outermost[1]))
            depth -= step
        return ends[::-1]
