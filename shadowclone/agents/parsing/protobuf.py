"""Picks numbered fields out of a protobuf message whose schema is not published."""

from collections.abc import Iterator

_VARINT, _DELIMITED = 0, 2
_FIXED_BYTES = {1: 8, 5: 4}


def values(message: bytes, number: int) -> Iterator[bytes | int]:
    """Yield each value of field `number`. Raise `ValueError` on reaching what is not protobuf."""
    position = 0
    while position < len(message):
        tag, position = _varint(message, position)
        field, wire_type = divmod(tag, 8)
        if wire_type == _VARINT:
            value, position = _varint(message, position)
            if field == number:
                yield value
            continue
        size = _FIXED_BYTES.get(wire_type)
        if wire_type == _DELIMITED:
            size, position = _varint(message, position)
        if size is None or position + size > len(message):
            raise ValueError("Not protobuf.")
        if field == number:
            yield message[position : position + size]
        position += size


def value_at(message: bytes, *path: int) -> bytes | int | None:
    """Return the first value at a path of nested field numbers, or None."""
    found: bytes | int | None = message
    for number in path:
        found = next(values(found, number), None) if isinstance(found, bytes) else None
    return found


def _varint(message: bytes, position: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(message[position : position + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, position + count + 1
    raise ValueError("Not protobuf.")
