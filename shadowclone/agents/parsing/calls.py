"""Keeps the commands of a log that still wait for their result, from one run to the next."""

_LIMIT = 100


def remember_call(calls: dict[str, int], call: str, key: int) -> None:
    """Remember the event key of a call until its result comes, dropping the oldest if need be."""
    calls[call] = key
    if len(calls) > _LIMIT:  # Some results never come.
        del calls[next(iter(calls))]
