"""Removes what a client wraps round, or splices into, the words that a human typed."""

import re
from collections.abc import Iterable

MARKER = "Request from shadowclone."
"""Opens our own prompts. It keeps a client from reading a command there, and marks our chats."""


class Elements:
    """Tagged elements to be cut out of a prompt, in time linear in its length."""

    def __init__(self, tags: Iterable[str], attribute_limit: int = 200) -> None:
        self._opening = re.compile(rf"<({'|'.join(tags)})((?:\s[^<>]{{0,{attribute_limit}}})?)>")

    def remove(self, text: str) -> str:
        if "<" not in text:
            return text
        kept: list[str] = []
        position = 0
        unclosed: set[str] = set()
        while opening := self._opening.search(text, position):
            tag, attributes = opening.groups()
            # A paste's closing tag repeats its id, so that pasted text cannot close it early.
            closing = f"</{tag}{attributes if tag == 'pasted_content' else ''}>"
            end = -1 if tag in unclosed else text.find(closing, opening.end())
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
