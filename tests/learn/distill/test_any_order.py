"""Consolidations, changes of consent, forgetting and undo, in any order."""

import random

import pytest

from shadowclone.cli.main import run
from tests.fake_model import Mind, is_reading, lines_in, rule
from tests.learn.distill.deep import deep, deep_put_off, state, texts

SECRET = "github.com/acme/secret"
SAID = ["Never use npm", "Always squash commits", "Never squash commits", "don't add comments"]
SAID += ["too chatty", "Always run the tests", "you forgot the changeset"]
PRIVATE = ["check zanzibar too", "Always test zanzibar first", "too chatty about zanzibar"]


def model_that_merges(chance):
    def reply(prompt):
        if is_reading(prompt):
            noted = "Mind zanzibar" if "zanzibar" in prompt else "Mind releases"
            notes = {"Be brief": ["too chatty"], noted: ["check zanzibar", "changeset"]}
            return Mind(notes, stated=["Be brief"])(prompt)
        lines, rules, withdraw = lines_in(prompt), [], []
        chance.shuffle(lines)
        while group := [lines.pop() for _ in range(min(len(lines), chance.randint(1, 3)))]:
            words = (word for line in group for word in line["text"].split()[-2:])
            text = f"Heed {' '.join(dict.fromkeys(words))}"
            if chance.random() < 0.15:
                withdraw.append({"rule": group[0]["id"]})
            else:
                rules.append(rule(text, *(line["id"] for line in group)))
        return {"rules": rules, "withdraw": withdraw}

    return reply


@pytest.mark.parametrize("seed", range(2))
def test_no_hidden_word_is_delivered_and_no_rule_is_rejected_unasked(home, model, seed):
    chance, is_hidden = random.Random(seed), False
    reply = model_that_merges(chance)
    home.claude(*PRIVATE, chance.choice(SAID), cwd=home.repo("acme/secret"), session="private")
    home.claude(*chance.sample(SAID, 4))
    deep(home, model, reply)
    for step in chance.choices(["say", "deep", "put off", "consent", "undo"], k=7):
        model.prompts.clear()
        if step == "say":
            home.claude(*chance.sample(SAID, 2))
        elif step == "consent":
            home.cli("sources", "include" if is_hidden else "exclude", SECRET)
            is_hidden = not is_hidden
        elif step == "undo":
            revisions = home.cli("history", "--json").json
            for each in [r for r in revisions if r["summary"].endswith("Distil")][:1]:
                run(["undo", str(each["id"])])  # It may refuse, if the files have changed.
        else:
            home.claude(chance.choice(SAID))
            (deep if step == "deep" else deep_put_off)(home, model, reply)
        home.learn()
        assert texts(home, "rejected") == []
        assert not (is_hidden and "zanzibar" in home.guidance() + "".join(model.prompts)), step
    settled = state(home)
    home.learn(True)
    assert state(home) == settled
    home.cli("forget", "--session", "private", "--yes")
    assert b"zanzibar" not in home.stored()
