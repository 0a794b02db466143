"""Scores the model-free learner on labelled messages, and can refit its weights.

    python -m benchmarks.signals MESSAGES.jsonl [--fit] [--mistakes]

Each line holds `text`, `author`, `label` (preference, correction or other) and `draw` (random or
sought). Every author is scored by weights and thresholds fitted on the other authors.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import shadowclone.learn.signals
from shadowclone.learn.authorship.composition import composition_of
from shadowclone.learn.signals.assess import Model, Scorer, analyse, judge
from shadowclone.learn.signals.firmness import Firmness

WEIGHTS = Path(shadowclone.learn.signals.__file__).with_name("weights.json")
PENALTY = 1.5
# A few hundred messages hold too few of some cues to show what they plainly mean, so their
# weights are drawn towards these values and all others towards zero.
PRIORS = {
    "preference": {
        **dict.fromkeys(["explicit", "directive", "lasting", "head_liking", "head_avoid"], 1.0),
        **dict.fromkeys(["head_convention", "tool", "style", "memory", "notes_file"], 0.8),
        **dict.fromkeys(["contrast", "reminder", "every", "habit", "practice"], 0.4),
        **dict.fromkeys(["temporary", "about_product"], -1.0),
    },
    "correction": {
        **dict.fromkeys(["opens_with_refusal", "pushback", "undo"], 2.0),
        **dict.fromkeys(["broken", "blame", "still_wrong", "reminder"], 1.0),
    },
}


def fit_weights(examples, labels, prior):
    names = sorted(set(prior).union(*examples))
    x = np.array([[name in example for name in names] for example in examples], float)
    y, centre = np.array(labels, float), np.array([prior.get(name, 0.0) for name in names])
    penalty = np.array([0.01 if name == "bias" else PENALTY for name in names])
    weights = np.zeros(len(names))
    for _ in range(12):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * (p * (1 - p))) @ x + np.diag(penalty)
        weights -= np.linalg.solve(curvature, x.T @ (p - y) + penalty * (weights - centre))
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def f1(predicted, actual):
    hits = sum(p and a for p, a in zip(predicted, actual, strict=True))
    precision, recall = hits / max(sum(predicted), 1), hits / max(sum(actual), 1)
    return 2 * hits / max(sum(predicted) + sum(actual), 1), precision, recall


def best_threshold(scores, actual):
    """The middle of the best stretch, since a single best value is mostly noise."""
    grid = np.arange(0.02, 0.9, 0.01)
    quality = [f1([score >= t for score in scores], actual)[0] for t in grid]
    return round(float(grid[np.convolve(quality, np.ones(9), "same").argmax()]), 2)


def fit(rows):
    # Only messages are labelled, so each preference is credited to its best clause, in rounds.
    scorer = Scorer(PRIORS["preference"], 0)
    for _ in range(3):
        examples = []
        for row in rows:
            clauses = [each.features for each in row["analysis"].clauses]
            if row["label"] != "preference":
                examples += [(features, False) for features in clauses]
            elif clauses:
                examples.append((max(clauses, key=scorer), True))
        scorer = Scorer(fit_weights(*zip(*examples, strict=True), PRIORS["preference"]), 0)
    best = [max((scorer(c.features) for c in row["analysis"].clauses), default=0) for row in rows]
    threshold = best_threshold(best, [row["label"] == "preference" for row in rows])

    steering = [row["label"] != "other" for row in rows]
    rest = [row for row, score in zip(rows, best, strict=True) if score < threshold]
    weights = fit_weights(
        [row["analysis"].features for row in rest],
        [row["label"] != "other" for row in rest],
        PRIORS["correction"],
    )
    either = [
        1 if score >= threshold else Scorer(weights, 0)(row["analysis"].features)
        for row, score in zip(rows, best, strict=True)
    ]
    return Model(
        Scorer(scorer.weights, threshold), Scorer(weights, best_threshold(either, steering))
    )


def report(rows, show_mistakes):
    for title, kinds in (("preference", {"preference"}), ("either", {"preference", "correction"})):
        scores = f1([r["result"].kind in kinds for r in rows], [r["label"] in kinds for r in rows])
        print("{:11} F1 {:.2f}  precision {:.2f}  recall {:.2f}".format(title, *scores))
    firm = [r for r in rows if any(s.force is Firmness.EXPLICIT for s in r["result"].statements)]
    wrong = [row for row in firm if row["label"] != "preference"]
    print(
        f"activating  {len(firm)} of {len(rows)} messages, {len(firm) - len(wrong)} of them "
        f"preferences; wrong among random rows: {sum(row['draw'] == 'random' for row in wrong)}"
    )
    for row in wrong if show_mistakes else []:
        print("  wrongly active:", row["result"].statements[0].text)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("messages", type=Path)
    parser.add_argument("--fit", action="store_true", help="rewrite the shipped weights")
    parser.add_argument("--mistakes", action="store_true")
    args = parser.parse_args()
    lines = args.messages.read_text("utf-8-sig").split("\n")
    rows = [json.loads(line) for line in lines if line.strip()]
    for row in rows:
        row["analysis"] = analyse(composition_of(row["text"]).words())
    for author in {row["author"] for row in rows}:
        model = fit([row for row in rows if row["author"] != author])
        for row in rows:
            if row["author"] == author:
                row["result"] = judge(row["analysis"], model)
    report(rows, args.mistakes)
    if args.fit:
        fitted = {name: vars(scorer) for name, scorer in fit(rows)._asdict().items()}
        WEIGHTS.write_text(json.dumps(fitted, indent=1) + "\n")


if __name__ == "__main__":
    main()
