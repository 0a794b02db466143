"""Secrets in an SQL `INSERT`, whose list of columns names them."""

import re
from collections.abc import Iterator

from shadowclone.core.redact.secrecy import Secrecy, is_secret, secrecy_of_label
from shadowclone.core.redact.values import Span

_COLUMNS = re.compile(r"""\(([\w\s,"`\[\]]{2,2000}+)\)\s{0,40}+(?:VALUES|values)""")
_ROW = re.compile(r"[\s,]*+\(")
_CELL = re.compile(
    r"""\s*+(?:'((?:[^']|'')*+)'?|"([^"]*+)"?|(?:[^,()]|\([^()]{0,200}+\))*+)\s*+(?P<end>[,)]?)"""
)


def find(text: str) -> Iterator[Span]:
    position = 0
    while columns := _COLUMNS.search(text, position):
        heads = [secrecy_of_label(each.strip('"`[] \t\r\n')) for each in columns[1].split(",")]
        position = columns.end()
        has_secret = max(heads) >= Secrecy.CERTAIN
        while has_secret and (row := _ROW.match(text, position)):
            position = row.end()
            for secrecy in heads:
                if (cell := _CELL.match(text, position)) is None:
                    break
                position, quoted = cell.end(), 1 if cell[1] else 2
                if secrecy >= Secrecy.CERTAIN and is_secret(cell[quoted] or "", secrecy):
                    yield cell.span(quoted)
                if cell["end"] != ",":
                    break
