from pathlib import Path

from shadowclone.profile.language.relations import keys_of, keys_sought, may_bear_on, relation_of


def labelled_pairs():
    for line in (Path(__file__).parent / "rule_pairs.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        elif not line.startswith("#"):
            yield label, *line.replace("\\n", "\n").split(" | ")


def test_each_pair_has_its_relation():
    wrong = [pair for pair in labelled_pairs() if (relation_of(*pair[1:]) or "none") != pair[0]]
    assert wrong == []


def test_neither_shortcut_loses_a_related_pair():
    def finds(one, other):
        return keys_sought(one) & {key for key, _ in keys_of(other)}

    for label, one, other in labelled_pairs():
        if label != "none":
            assert may_bear_on(one, [other]) == may_bear_on(other, [one]) == [True], one
            assert finds(one, other) or finds(other, one), one
