"""Ties a model's wording to the evidence that it was drawn from, so that consent can follow it."""

import re
from collections.abc import Iterable

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from shadowclone.agents.protocols.events import stable_hash
from shadowclone.models.rules import Basis, Evidence
from shadowclone.profile.language.lexicon import lexicon
from shadowclone.profile.language.likeness import distinctive
from shadowclone.profile.language.meaning import stem
from shadowclone.profile.language.words import split_words

_NAME = re.compile(r"`[^`]+`|(?<=[a-z,] )[A-Z][a-z]\w*|\w*(?:\d|\w[_/.]\w)\w*", re.ASCII)


def basis_of(evidence: Iterable[Evidence], *earlier: Basis | None) -> Basis:
    pairs = {(each.event_key, each.digest) for each in evidence}
    pairs |= {(key, digest) for basis in earlier for key, digest in basis or ()}
    return [list(pair) for pair in sorted(pairs)]


def evidence_in(
    session: Session, basis: Basis | None, *conditions: ColumnElement[bool]
) -> list[Evidence]:
    """Return the evidence of a basis that is still stored, visible or not."""
    pairs = {(key, digest) for key, digest in basis or ()}
    query = select(Evidence).where(Evidence.event_key.in_({key for key, _ in pairs}), *conditions)
    return [each for each in session.scalars(query) if (each.event_key, each.digest) in pairs]


def lent_words(wording: str, message: str) -> list[int]:
    """Return what `Evidence.lent` holds. The message itself is not kept."""
    return sorted(_words([wording]) & _words([message]))


def borrows(text: str, gone: Iterable[Evidence], kept: Iterable[Evidence]) -> bool:
    """Return whether a model's wording may show something that only the gone evidence bears out."""
    return bool(_taken(text, gone) - _borne_out(kept))


def exceeds_global_words(text: str, said: list[Evidence]) -> bool:
    """Return whether a wording shows more than the quotes that were meant for every project."""
    return bool(_taken(text, said) - _words(each.quote for each in said if each.says_global))


def _taken(text: str, evidence: Iterable[Evidence]) -> set[int]:
    """Return the words that may be from the evidence. A name may be from any message."""
    return _words([text]) & _borne_out(evidence) | _words(_NAME.findall(text))


def _borne_out(evidence: Iterable[Evidence]) -> set[int]:
    return {
        word
        for each in evidence
        for word in (*_words([each.quote, each.seen_command]), *(each.lent or ()))
    }


def _words(texts: Iterable[str | None]) -> set[int]:
    words = {word.text for text in texts for word in split_words(text or "")}
    return set(map(stable_hash, distinctive(frozenset(map(stem, words - lexicon("en").common)))))
