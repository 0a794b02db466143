"""Scores one message, and picks out the clauses that could become rules."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from shadowclone.learn.language.clauses import Clause, clauses_of
from shadowclone.learn.language.lexicon import Lexicon, lexicon_for
from shadowclone.learn.language.likeness import distinctive
from shadowclone.learn.language.meaning import meaning_of
from shadowclone.learn.language.sentences import mask_quotes, own_words, sentences_of
from shadowclone.learn.language.words import split_words
from shadowclone.learn.signals.features import clause_features, message_features
from shadowclone.learn.signals.force import MAX_RULE_CHARACTERS, Force, describes_product, force_of

PREFERENCE, CORRECTION, OTHER = "preference", "correction", "other"

_MAX_STATEMENTS = 20


class Statement(NamedTuple):
    text: str
    score: float
    force: Force
    says_global: bool


class Assessment(NamedTuple):
    kind: str
    score: float
    statements: list[Statement]


@dataclass(frozen=True)
class Scorer:
    """A logistic regression over features that are present or absent."""

    weights: Mapping[str, float]
    threshold: float

    def __call__(self, features: set[str]) -> float:
        return 1 / (1 + math.exp(-math.fsum(self.weights.get(each, 0.0) for each in features)))


class Model(NamedTuple):
    preference: Scorer
    """Of a clause. A message scores as its best clause does."""
    correction: Scorer


class Analysed(NamedTuple):
    clause: Clause
    force: Force
    features: set[str]


class Analysis(NamedTuple):
    lexicon: Lexicon
    clauses: list[Analysed]
    features: set[str]


@cache
def shipped_model() -> Model:
    fitted = json.loads((files(__package__) / "weights.json").read_text("utf-8"))
    return Model(Scorer(**fitted[PREFERENCE]), Scorer(**fitted[CORRECTION]))


def analyse(text: str) -> Analysis:
    text = own_words(text)
    words = [word.text for word in split_words(mask_quotes(text))]
    lexicon = lexicon_for(text, words)
    analysed = []
    for clause, in_document in _clauses(text, lexicon):
        force = Force.WEAK if in_document else force_of(clause, lexicon)
        analysed.append(Analysed(clause, force, clause_features(clause, force, lexicon)))
    clauses = [each.clause for each in analysed]
    return Analysis(lexicon, analysed, message_features(text, words, clauses, lexicon))


def assess(text: str) -> Assessment:
    return judge(analyse(text), shipped_model())


def judge(analysis: Analysis, model: Model) -> Assessment:
    scores = [model.preference(each.features) for each in analysis.clauses]
    statements = [
        statement
        for each, score in zip(analysis.clauses, scores, strict=True)
        if (statement := _statement(each, score, analysis.lexicon, model))
    ]
    statements = sorted(statements, key=lambda each: -each.force)[:_MAX_STATEMENTS]
    preference, correction = max(scores, default=0.0), model.correction(analysis.features)
    is_explicit = any(each.force is Force.EXPLICIT for each in statements)
    if is_explicit or preference >= model.preference.threshold:
        return Assessment(PREFERENCE, preference, statements)
    if correction >= model.correction.threshold:
        return Assessment(CORRECTION, correction, statements)
    return Assessment(OTHER, max(preference, correction), statements)


def _clauses(text: str, lexicon: Lexicon) -> Iterator[tuple[Clause, bool]]:
    held: tuple[Clause, bool] | None = None
    for sentence, in_document in sentences_of(text):
        for clause in clauses_of(sentence, lexicon):
            if held and _completes(held[0], clause):
                held = _joined(held[0], clause), in_document
                continue
            if held:
                yield held
            held = clause, in_document
    if held:
        yield held


def _completes(first: Clause, second: Clause) -> bool:
    """ "Don't use npm. Use pnpm." is one rule in two sentences."""
    forbids = first.heads & {"prohibit", "cease", "avoid", "standing"} and "negator" in first.cues
    offers = second.heads & {"manner", "convention", "standing"} and "negator" not in second.cues
    is_alternative = "contrast" in second.cues or "tool" in first.cues & second.cues
    return bool(forbids and offers and is_alternative and "contrast" not in first.cues)


def _joined(first: Clause, second: Clause) -> Clause:
    return replace(
        first,
        text=f"{first.text}. {_capitalised(second.text)}",
        words=first.words + second.words,
        heads=first.heads | second.heads,
        cues=first.cues | second.cues | {"contrast"},
    )


def _statement(
    analysed: Analysed, score: float, lexicon: Lexicon, model: Model
) -> Statement | None:
    clause, force = analysed.clause, analysed.force
    if force is Force.WEAK:
        if len(clause.text) > MAX_RULE_CHARACTERS or "temporary" in clause.cues:
            return None
        if score >= model.preference.threshold and not describes_product(clause, lexicon):
            if not distinctive(meaning_of(clause.text).terms):
                return None
        elif lexicon.language != "en" and len(meaning_of(clause.text).terms) >= 3:
            force = Force.ECHO
        else:
            return None
    says_global = "everywhere" in clause.cues and force is Force.EXPLICIT
    text = " ".join("".join(c if c.isprintable() else " " for c in clause.text).split())
    return Statement(_capitalised(text), score, force, says_global)


def _capitalised(text: str) -> str:
    """Leaves a name such as "pnpm" or "src/app" as it is spelt."""
    words = split_words(text)
    lexicon = lexicon_for(text, [word.text for word in words])
    first = words[0].text
    is_plain = first in lexicon.common or first in lexicon.heads.following
    return text[0].upper() + text[1:] if is_plain else text
