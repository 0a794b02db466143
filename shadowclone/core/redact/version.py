"""The gate's version, by which stored text is known to have passed an earlier one."""

import zlib
from functools import cache
from pathlib import Path

GATE_MARK = "gate"


@cache
def gate_version() -> str:
    """Return a checksum of the gate's source, so that nobody has to remember to raise it."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    return f"{zlib.crc32(b''.join(path.read_bytes() for path in sources)):08x}"
