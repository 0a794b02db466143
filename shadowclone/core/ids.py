"""Ids that the user types."""

from hashlib import sha256


def short_id(*parts: object) -> str:
    """Return an id that is the same for the same parts, in every process."""
    return sha256(repr(parts).encode()).hexdigest()[:8]
