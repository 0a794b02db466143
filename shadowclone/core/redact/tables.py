"""Secrets in a table, named by another cell of their row or by the head of their column."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from shadowclone.core.redact.secrecy import Secrecy, is_secret, secrecy_of_label, words_in
from shadowclone.core.redact.values import (
    VARIABLE,
    Span,
    describes_secret,
    is_ordinary,
    is_path,
    looks_secret,
)

_BARS, _TABS, _COMMAS, _SPACES, _LATEX = "bars", "tabs", "commas", "spaces", "latex"
_CELL = {
    _BARS: re.compile(r"(?:^|(?<=[|│┃║]))(?:\\\||[^|│┃║])*+"),
    _TABS: re.compile(r"(?:^|(?<=\t))[^\t]*+"),
    _COMMAS: re.compile(r'(?:^|(?<=[,;]))(?:"(?:[^"]|"")*+"|[^,;]*+)'),
    _SPACES: re.compile(r"\S++(?: \S++)*+"),
    _LATEX: re.compile(r"(?:^|(?<= & ))(?:(?! & |\\\\).)*+"),
}
_DIVIDER = {
    _BARS: re.compile(r"[|│┃║]"),
    _TABS: re.compile(r"\S\t"),
    _COMMAS: re.compile(r"[,;]\S|(?m:^[^\s,;]++(?:[,;] [^\s,;]++)++\r?$)"),
    _SPACES: re.compile(r"\S  ++\S"),
    _LATEX: re.compile(r" & (?:(?! & |\\\\).)*+\\\\"),
}
_MAY_NAME_SECRET = re.compile(r"pass|pw|secret|token|key|cred|auth|cookie|value|pin\b|_pat|senha")
_LINE = re.compile(r"[^\r\n]++")
_RULE = re.compile(
    r"[\s|│+:]*+(?:-\[ RECORD \d++ \])?[-=─━═┌├└┏┡╭╰╞][\s|+:=\u2500-\u257f-]++"
    r"|\s*+\\(?:hline|(?:top|mid|bottom)rule)\s*+"
)
_BORDERED = re.compile(r"^[\s>]*+[|│┃║]|\| [A-Z0-9_`]{3,80}+ \| \S{1,200}+ \|| \|\s*+$")
_MADE_UP = re.compile(r"(?=.*\d)(?=.*[a-z]{3})[^\s/.()]{6,}")
_CODE = re.compile(r"[()\[\]{}='`]|^$")

_ACCOUNT_HEADS = frozenset("user username login email account usename host url uri".split())
_VALUE_HEADS = frozenset(
    "value values val default current example prod production staging dev local".split()
)
_OTHER_HEADS = frozenset(
    "id name key variable var setting parameter option field column property env environment "
    "description type required purpose note notes meaning comment comments source where location "
    "status state result role scope scopes owner usage used for by use when why how what count "
    "length size time domain path expires expiry created updated at service site title secret "
    "cookie storage rotation format constraints nullable null file line".split()
)
_HEADS = _ACCOUNT_HEADS | _VALUE_HEADS | _OTHER_HEADS
_COOKIE_HEADS = frozenset({"cookie", "domain", "httponly", "samesite"})
_REMARK = re.compile(
    r"[\W_]++|\(.*\)|<.*>|n/?a|tbd|todo|done|pass|fail|text|number|integer|uuid|unset|secrets?|vault"
    r"|env|environment|keychain|[a-z]*char\w*(?:\(\d++\))?|bcrypt|argon2\w*|scrypt|jwt|oauth2?|header"
    r"|\d++(?:\.\d++)? ?(?:%|ms|[smhd]|[kmg]b?)|your[ _-].*|[a-z]++\.[a-z]{1,4}:\d++"
    r"|\d{1,3}(?:,\d{3})++|(?:ctrl|cmd|alt|shift)[+-].*",
    re.IGNORECASE,
)


class _Cell(NamedTuple):
    text: str
    span: Span
    bounds: Span
    """The span with any quotes or marks around the text."""


@dataclass
class _Table:
    divider: str
    start: int
    rows: list[list[_Cell]] = field(default_factory=list)
    is_drawn: bool = False
    """Whether a rule or a border shows it to be a table, and not a pipeline or code."""
    has_ruled_head: bool = False


def find(text: str) -> Iterator[Span]:
    if not _MAY_NAME_SECRET.search(text.lower()):
        return
    for divider, pattern in _DIVIDER.items():
        for table in _tables(text, divider) if pattern.search(text) else ():
            yield from _secrets_in(text, table)


def _tables(text: str, divider: str) -> Iterator[_Table]:
    """Yield each run of lines that the divider cuts into the same number of cells."""
    table, is_ruled = _Table(divider, 0), False
    for line in _LINE.finditer(text):
        if _RULE.fullmatch(line[0]):
            if len(table.rows) > 1 and table.has_ruled_head and "|" in line[0]:
                # The line above was the head of another table.
                head = table.rows.pop()
                yield table
                table = _Table(divider, head[0].span[0], [head])
            table.has_ruled_head |= len(table.rows) == 1
            table.is_drawn = is_ruled = True
            continue
        cells = _cells(line, divider) if _DIVIDER[divider].search(line[0]) else []
        is_row = len(cells) > 1 and table.rows
        # A drawn table keeps a row that is cut off, or that has words after it.
        if not is_row or (len(cells) != len(table.rows[0]) and not table.has_ruled_head):
            yield from [table] if table.rows else []
            table = _Table(divider, line.start(), is_drawn=is_ruled)
        if len(cells) > 1:
            table.rows.append(cells)
            has_border = divider == _BARS and _BORDERED.search(line[0]) is not None
            table.is_drawn |= has_border or divider in (_TABS, _LATEX)
        is_ruled = False
    yield from [table] if table.rows else []


def _cells(line: re.Match[str], divider: str) -> list[_Cell]:
    cells = []
    for match in _CELL[divider].finditer(line[0]):
        marked = match[0].strip()
        content = marked.strip('"' if divider == _COMMAS else "`")
        content = content[2:-2] if content.startswith("**") and content.endswith("**") else content
        span, bounds = _span_of(content, match, line), _span_of(marked, match, line)
        cells.append(_Cell(content.replace("\\_", "_"), span, bounds))
    return cells


def _span_of(part: str, cell: re.Match[str], line: re.Match[str]) -> Span:
    start = line.start() + cell.start() + cell[0].find(part)
    return start, start + len(part)


def _secrets_in(text: str, table: _Table) -> Iterator[Span]:
    heads = _heads_of(table)
    rows = table.rows[1:] if heads else table.rows
    columns = _secret_columns(text, table, heads) if heads else {}
    for row in rows:
        for cell, secrecy in ((row[n], each) for n, each in columns.items() if n < len(row)):
            if is_secret(cell.text, secrecy) and not _is_remark(cell.text, secrecy):
                yield cell.span
        yield from _named_in_row(table, heads, row)
    if heads and not table.has_ruled_head:
        # What passed for heads may be a setting, as in "DB_HOST,db,prod".
        are_constants = _has_constant(table.rows[0])
        for row in table.rows:
            may_be_setting = are_constants if _has_constant(row) else _is_tight(row)
            if may_be_setting:
                yield from _named_in_row(table, [], row)


def _has_constant(row: list[_Cell]) -> bool:
    return any(VARIABLE.fullmatch(cell.text) for cell in row)


def _heads_of(table: _Table) -> list[str]:
    """Return the last word of each column's head, or nothing if the table has no heads."""
    first = table.rows[0]
    if any(len(cell.text) > 40 for cell in first[1:]):
        return []
    heads = [(words_in(cell.text[-40:]) or [""])[-1] for cell in first]
    if table.has_ruled_head and not VARIABLE.fullmatch(first[not first[0].text].text):
        return heads
    are_words = all(re.fullmatch(r"[A-Za-z_ /()-]*+", cell.text) for cell in first[1:])
    known = sum(head in _HEADS or head in _COOKIE_HEADS for head in heads)
    named = sum(secrecy_of_label(cell.text) > Secrecy.NONE for cell in first)
    is_code = table.divider != _BARS and not first[-1].text
    return heads if are_words and known and known + named > 1 and not is_code else []


def _secret_columns(text: str, table: _Table, heads: list[str]) -> dict[int, Secrecy]:
    lead = text[max(0, table.start - 80) : table.start].lower()
    if "value" in heads and (_COOKIE_HEADS.intersection(heads) or "cookie" in lead):
        return {heads.index("value"): Secrecy.PHRASE}
    columns = {}
    has_accounts = not _ACCOUNT_HEADS.isdisjoint(heads)
    for number, cell in enumerate(table.rows[0]):
        secrecy = secrecy_of_label(cell.text)
        if has_accounts and heads[number] in ("pass", "pw", "pwd", "pin"):
            columns[number] = Secrecy.PHRASE
        elif secrecy is Secrecy.CERTAIN and cell.text.isalpha() and not has_accounts:
            # "Token" also heads a lexer's tokens and a design's, and "Secret" the names of some.
            if any(each.text for each in table.rows[0][:number]):
                columns[number] = Secrecy.LIKELY
        elif secrecy >= Secrecy.CERTAIN:
            columns[number] = secrecy
    return columns


def _named_in_row(table: _Table, heads: list[str], row: list[_Cell]) -> Iterator[Span]:
    filled = [number for number, cell in enumerate(row) if cell.text]
    labels = [(n, secrecy_of_label(row[n].text.rstrip(":"))) for n in filled]
    labels = [each for each in labels if each[1] is not Secrecy.NONE]
    if not labels:
        return
    label, secrecy = max(labels, key=lambda each: each[1])
    is_constant = VARIABLE.fullmatch(row[label].text) is not None
    valued = [n for n in filled if n < len(heads) and heads[n] in _VALUE_HEADS]
    if not valued:
        after = [n for n in filled if n > label][:1]
        is_named = is_constant or (secrecy is Secrecy.PHRASE and _is_tight(row))
        if not (table.is_drawn or (is_named and _is_data(row))):
            # The line may be code or a list of names, so the value must look like a password.
            if secrecy >= Secrecy.CERTAIN:
                yield from (row[n].span for n in after if _MADE_UP.fullmatch(row[n].text))
            return
        beside = after or [n for n in filled if n < label][-1:]
        valued = [
            n
            for n in beside
            if " " not in row[n].text
            and not (n < len(heads) and heads[n] in _HEADS)
            and row[n].text.lower() not in _HEADS
            and (n > label or is_constant or looks_secret(row[n].text))
        ]
        if is_constant and not heads:
            valued += [n for n in filled if n > label and _MADE_UP.fullmatch(row[n].text)]
    for cell in (row[number] for number in valued if number != label):
        if is_secret(cell.text, secrecy) and not _is_remark(cell.text, secrecy):
            yield cell.span


def _is_tight(row: list[_Cell]) -> bool:
    """Return whether no space parts the cells, as in an export and unlike in prose or code."""
    return all(left.bounds[1] + 1 == right.bounds[0] for left, right in pairwise(row))


def _is_data(row: list[_Cell]) -> bool:
    """Return whether a row with no border reads as values, and not as arguments or a pattern."""
    return len(row) == 2 or not any(_CODE.search(cell.text) for cell in row)


def _is_remark(content: str, secrecy: Secrecy) -> bool:
    """Return whether a cell says something about a secret, instead of giving it."""
    if _REMARK.fullmatch(content) or VARIABLE.fullmatch(content) or describes_secret(content):
        return True
    if " " in content:
        words = content.split()
        is_token = any(looks_secret(word) and re.search(r"\d", word) for word in words[:2])
        is_phrase = secrecy is Secrecy.PHRASE and not any(map(is_ordinary, words))
        return not (is_token or (is_phrase and content.islower()))
    return is_path(content) and "/" in content
