"""Divides guidance for clients that take no more than 10,000 characters from one hook."""

from shadowclone.profile.compiler import TITLE

PART_BYTES = 9_900

_CONTINUED = f"{TITLE} (continued)\n\n".encode()


def split_guidance(text: str) -> list[str]:
    """Return the guidance whole if it fits one hook, or else in two parts.

    The cut falls between rules, unless a huge rule leaves no such place.
    """
    content = text.encode()
    if len(content) <= PART_BYTES:
        return [text]
    earliest = len(content) + len(_CONTINUED) - PART_BYTES + 400
    cuts = (content.rfind(mark, earliest, PART_BYTES) + 1 for mark in (b"\n- ", b" "))
    cut = next(filter(None, cuts), len(content[:PART_BYTES].decode(errors="ignore").encode()))
    first, second = content[:cut], content[cut:]
    title = first[first.rfind(b"\n## ") + 1 :].partition(b"\n")[0][:390].decode(errors="ignore")
    return [first.decode(), f"{_CONTINUED.decode()}{title}\n\n{second.decode()}"]
