"""Finds what a machine printed: logs, stack traces, diffs, tables, data and source code."""

import re
from collections.abc import Iterator

from shadowclone.learn.authorship.asides import PARAGRAPH_BREAK, Aside, Reason
from shadowclone.learn.authorship.documents import is_remark

_LOG = re.compile(
    r"\s*+(?:[$⎿●⏺│┌└├✓✔✗✘×⚠]|at \S++ \(|at \S+:\d|File \"|Traceback|Caused by|\[?\d{2,4}[-:/]\d\d"
    r"|[A-Z][a-z]{2} {1,2}\d{1,2} \d\d:|\[[\w:./ -]{1,40}\] |[=-]{3,} ?\w|E {3}|npm (?:ERR|WARN)"
    r"|(?:INFO|WARN|WARNING|ERROR|DEBUG|TRACE|FATAL|FAIL|FAILED|PASS|PASSED)\b"
    r"|(?i:[\w.]{0,60}(?:error|warning|exception)|hint|fatal|panic|remote)(?:\[\w+\])?:"
    r"|[^\s:]++:\d++[:\s]|[\w.-]++@[\w.-]++[: ].{0,60}[$%#>] |PS \S+>|\w++=\S++ \w++=)"
)
_CODE = re.compile(
    r"\s*+(?://|/\*|\*/|\|.*\||\"[^\"]{1,80}\": |[\[{]\s*+[\"{\[])|(?:\t| {4})\s*+[^-*•\d\s]"
    r"|(?![A-Za-z',]++(?: [A-Za-z',]++){3}).*(?:[{}\[]|[)\]}][;,])\s*+$"
)
_DIFF_OPENS = re.compile(r"diff --git |@@ [-+\d, ]+@@|--- (?:a/|/dev/null)|\+\+\+ b/|index \w+\.\.")
_DIFF_GOES_ON = re.compile(r"[-+ \\]|(?:new|deleted) file mode|(?:rename|similarity) ")
_ADDED = re.compile(r"\+(?!1\b)\s*+\S")
_QUOTED = re.compile(r"\s*+> ")
_LINE = re.compile(r"[^\n]++")
_LONGEST_LINE = 4000
_SENTENCE_BREAK = re.compile(r"(?<=[.!?:]) +")
# An instruction that is only indented, or that opens with a word which logs use too.
_ORDER = re.compile(
    r"(?:\s++|(?:Error|Warning): (?:[^.]*\byou\b[^.]*\. )?)"
    r"(?i:always|never|don'?t|do not) [\w ,.'-]+"
)
_INSTRUCTS = re.compile(r"(?:always|never|don'?t|do not|stop)\b", re.IGNORECASE)


def printed_parts(text: str) -> Iterator[Aside]:
    """Yield the stretches of a message that a machine printed.

    What lies between two printed runs counts too, unless it talks to the agent.
    """
    previous: Aside | None = None
    for run in _runs(text):
        if previous and previous.reason is not Reason.QUOTATION:
            between = map(str.strip, PARAGRAPH_BREAK.split(text[previous.end : run.start]))
            if not any(map(_is_typed, between)):
                yield Aside(previous.end, run.start, previous.reason)
        yield (previous := run)


def _runs(text: str) -> Iterator[Aside]:
    """Yield each run of printed lines, with any prose between two of them in one paragraph."""
    run: Aside | None = None
    previous_end, in_diff = 0, False
    for line in _LINE.finditer(text):
        if not line[0].strip():
            continue
        breaks = text.count("\n", previous_end, line.start())
        previous_end = line.end()
        in_diff = bool(_DIFF_OPENS.match(line[0]) or (in_diff and _DIFF_GOES_ON.match(line[0])))
        reason = Reason.DIFF if in_diff else _reason(line[0][-_LONGEST_LINE:])
        if run and breaks > 1:
            yield run
            run = None
        if len(line[0]) > _LONGEST_LINE:
            yield from filter(None, (run, _without_remarks(line)))
            run = None
        elif reason:
            run = run._replace(end=line.end()) if run else Aside(*line.span(), reason)
        elif run and run.reason is Reason.QUOTATION:
            yield run  # People answer between the lines that they quote.
            run = None
    if run:
        yield run


def _without_remarks(line: re.Match[str]) -> Aside:
    """Return a very long line as an aside, less a sentence typed at either end of it.

    Nobody types so long a line.
    """
    text, (start, end) = line[0], line.span()
    first, last = (_SENTENCE_BREAK.split(each) for each in (text[:500], text[-500:].rstrip()))
    if len(first) > 1 and _is_typed(first[0]) and text.count(first[0]) == 1:
        start += len(first[0])
    if len(last) > 1 and _is_typed(last[-1]) and text.count(last[-1]) == 1:
        end = line.start() + text.rfind(last[-1])
    return Aside(start, end, Reason.LOG)


def _is_typed(words: str) -> bool:
    return is_remark(words) or _INSTRUCTS.match(words) is not None


def _reason(line: str) -> Reason | None:
    if _ORDER.fullmatch(line):
        return None
    if _LOG.match(line) or "\x1b[" in line:
        return Reason.LOG
    if _QUOTED.match(line):
        return Reason.QUOTATION
    if _ADDED.match(line):
        return Reason.DIFF
    return Reason.CODE if _CODE.match(line) else None
