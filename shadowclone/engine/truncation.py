"""Catches a server that drops part of a request without saying so, as Ollama does.

A long request carries three check words: at its start, in its middle and at its end. A model that
repeats only some of them was not shown the others. A server may also count what it read.
"""

import re
import zlib

from shadowclone.agents.protocols.answers import CutOff
from shadowclone.agents.protocols.engine import Question, Reply

FIELD = "check_words"
CHECK_WORD_TOKENS = 60

_LINE = f"Add this word to `{FIELD}` in your reply: "
_WORD = re.compile(rf"^{_LINE}(\w+)$", re.MULTILINE)
_ALWAYS_FITS = 2000
"""Tokens. No server in use has a smaller context."""
_MOST_CHARACTERS_IN_A_TOKEN, _USUAL_CHARACTERS_IN_A_TOKEN = 6, 4


def with_check_words(question: Question) -> Question:
    """Add the words to a question whose reply has a field for them, if it is long enough."""
    if question.tokens <= _ALWAYS_FITS:
        return question
    seed = question.text.encode(errors="replace")
    first, middle, last = (f"{_LINE}{zlib.crc32(seed, n) % 36**3:04x}" for n in range(3))
    cut = question.prompt.rfind("\n", 0, len(question.prompt) // 2) + 1
    prompt = f"{question.prompt[:cut]}{middle}\n{question.prompt[cut:]}\n{last}"
    return question._replace(instructions=f"{first}\n\n{question.instructions}", prompt=prompt)


def room_if_truncated(question: Question, reply: Reply) -> int | None:
    """Return the most tokens that are worth trying, or None if the whole request was read."""
    if question.tokens <= _ALWAYS_FITS:
        return None
    read, characters = reply.tokens_read or 0, len(question.text)
    # A context is a multiple of 1,024, and Ollama keeps all of it, or half and two more.
    is_full = (read + 1) % 1024 <= 3 and read * _USUAL_CHARACTERS_IN_A_TOKEN < characters
    if read >= 256 and (is_full or read * _MOST_CHARACTERS_IN_A_TOKEN < characters):
        return min(max(read, _ALWAYS_FITS), question.tokens // 2)
    data = reply.data.data if isinstance(reply.data, CutOff) else reply.data
    repeated = str(data.get(FIELD)) if isinstance(data, dict) else ""
    seen = {word in repeated for word in _WORD.findall(question.text)}
    return question.tokens // 2 if seen == {True, False} else None
