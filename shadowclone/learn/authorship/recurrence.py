"""Finds the blocks that recur across sessions, and tells a saved snippet from a wrapper."""

from collections import Counter, defaultdict
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from shadowclone.learn.authorship.asides import Reason
from shadowclone.learn.authorship.passages import Passage

SNIPPET = "snippet"
"""The verdict on a block that the user wrote once, and pastes because the agent forgets."""

_LONG_STRETCH, _SHORT_STRETCH = 140, 60
_SHORTEST_ANCHOR = 20
_LONG_SENTENCE = 70
_STOCK_SESSIONS = 3
_MOST_BLOCKS = 3


class HashedMessage(NamedTuple):
    """A message reduced to hashes, for comparing with others."""

    id: int
    family: int
    at: int
    checksum: int
    """A checksum of the exact text, whereas the passages leave out numbers and paths."""
    passages: list[Passage]


class Block(NamedTuple):
    """Passages that recur across sessions, with a verdict on who wrote them."""

    verdict: str
    """`SNIPPET`, or a `Reason`."""
    anchor: int
    """The hash of one of its sentences, the same for every message that holds the block."""
    passages: list[int]


class Tally(NamedTuple):
    """When the user first typed in one session, and how many messages they typed."""

    first_at: int
    messages: int


def recurring_blocks(
    messages: list[HashedMessage], sessions: dict[int, Tally]
) -> dict[int, list[Block]]:
    """Return the recurring blocks of each message that has any, by the message's id."""
    found: dict[int, list[Block]] = defaultdict(list)
    for _ in range(_MOST_BLOCKS):
        rest = []
        for anchor, cluster in _clusters(messages).items():
            shared = _shared_passages(cluster)
            if verdict := _verdict(cluster, shared, sessions):
                for message, block in zip(cluster, shared, strict=True):
                    found[message.id].append(Block(verdict, anchor, [p.whole for p in block]))
                    others = [each for each in message.passages if each not in block]
                    rest.append(message._replace(passages=others))
        messages = rest
    return found


def _clusters(messages: list[HashedMessage]) -> dict[int, list[HashedMessage]]:
    """Group each message with the others that hold its most widespread sentence."""
    spread = Counter(
        whole for _, whole in {(m.family, p.whole) for m in messages for p in m.passages}
    )
    count = Counter(whole for m in messages for whole in {p.whole for p in m.passages})
    clusters = defaultdict(list)
    for message in messages:
        anchors = (p for p in message.passages if p.size >= _SHORTEST_ANCHOR)
        # By weight, so that a stock phrase does not draw a message away from its block.
        best = max(
            (p for p in anchors if spread[p.whole] > 1),
            key=lambda p: (count[p.whole] * min(p.size, 60), p.whole),
            default=None,
        )
        if best:
            clusters[best.whole].append(message)
    return {key: each for key, each in clusters.items() if len({m.family for m in each}) > 1}


def _shared_passages(cluster: list[HashedMessage]) -> list[list[Passage]]:
    """Return the passages of each message that belong to the block."""
    keys = {(m.family, key) for m in cluster for p in m.passages for key in p[:3]}
    spread = Counter(key for _, key in keys)
    count = Counter(key for m in cluster for key in {key for p in m.passages for key in p[:3]})
    stock = [[p for p in m.passages if spread[p.whole] >= _STOCK_SESSIONS] for m in cluster]
    is_whole = [len(each) == len(m.passages) for each, m in zip(stock, cluster, strict=True)]
    if sum(is_whole) >= 0.8 * len(cluster):
        return stock  # A program with several templates, which share a line.
    shared = []
    for message in cluster:
        usual = [
            number
            for number, passage in enumerate(message.passages)
            if any(spread[key] > 1 and 2 * count[key] > len(cluster) for key in passage[:3])
        ]
        paragraphs = {message.passages[number].paragraph for number in usual}
        # Some lines of a block appear in only a few of its messages. They are taken in too,
        # except a short one at its edge, which may be the user's request.
        shared.append(
            [
                each
                for number, each in enumerate(message.passages)
                if number in usual
                or (
                    spread[each.whole] > 1
                    and each.paragraph in paragraphs
                    and (usual[0] < number < usual[-1] or each.size >= _LONG_SENTENCE)
                )
            ]
        )
    return shared


def _verdict(
    cluster: list[HashedMessage], shared: list[list[Passage]], sessions: dict[int, Tally]
) -> str | None:
    held = Counter(message.family for message in cluster)
    is_fresh = [len(block) < len(m.passages) for m, block in zip(cluster, shared, strict=True)]
    has_request = 4 * sum(is_fresh) >= len(cluster)
    speaks = 3 * sum(any(each.speaks for each in block) for block in shared) >= len(cluster)
    typed = sum(sessions[family].messages for family in held)
    is_on_every_message = len(cluster) >= max(6, 2 * len(held), 0.9 * typed) and all(is_fresh)
    size = median(sum(each.size for each in block) for block in shared)
    is_on_a_timer = not has_request and len(held) > 2 and _is_regular([m.at for m in cluster])
    if size < _LONG_STRETCH:
        # A short block needs a further sign: orders beside a line that gives none.
        is_mixed = size >= _SHORT_STRETCH and len({each.orders for each in shared[0]}) == 2
        if is_mixed and is_on_a_timer and len(held) > _STOCK_SESSIONS:
            return Reason.SCHEDULED
        is_stamped = (
            is_mixed and has_request and len(shared[0]) > 2 and len(held) > 2 and not speaks
        )
        return Reason.RECURRING if is_on_every_message or is_stamped else None
    if len(held) == 2:
        # People send a request again in a new session when the first went wrong.
        is_filled_in = len({message.checksum for message in cluster}) > 1
        return Reason.RECURRING if (has_request or is_filled_in) and not speaks else None
    wordings = len({tuple(p.whole for p in block if not p.is_filled) for block in shared})
    is_placed_by_hand = not is_on_every_message and any(
        message.at > sessions[message.family].first_at for message in cluster
    )
    if wordings > 1 and speaks:
        return SNIPPET
    if has_request:
        # A command's body stands before its arguments, and a template with a name in it has as
        # many wordings as messages.
        follows = sum(m.passages[0] not in block for m, block in zip(cluster, shared, strict=True))
        drifts = (1 if 2 * follows > len(cluster) else 2) < wordings < len(cluster)
        return SNIPPET if is_placed_by_hand and drifts else Reason.RECURRING
    if is_on_a_timer:
        return Reason.SCHEDULED
    is_template = 2 * len({message.checksum for message in cluster}) > len(cluster) + wordings
    return Reason.WRAPPER if is_template else Reason.RECURRING


def _is_regular(times: list[int]) -> bool:
    """Return whether most gaps between the times are within 2% of the usual one.

    Not all need be, since a scheduler skips runs now and then.
    """
    gaps = [later - earlier for earlier, later in pairwise(sorted(times))]
    usual = median(gaps)
    return 3 * sum(abs(gap - usual) <= 0.02 * usual for gap in gaps) >= 2 * len(gaps)
