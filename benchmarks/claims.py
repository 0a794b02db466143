"""Measures how often the report claims an effect, on invented histories with and without one."""

import random

from shadowclone.measure.report.effect import ScopedSession, compare, made_at

CASES = {
    "no effect, said in 5% of sessions, delivered soon": (0.05, 1, 15),
    "no effect, said in 20%": (0.2, 1, 80),
    "no effect, said in 50%": (0.5, 1, 80),
    "no effect, in spells of 5 sessions": (0.5, 1, 80, 5),
    "no effect, in spells of 10": (0.5, 1, 80, 10),
    "no effect, in spells of 20": (0.5, 1, 80, 20),
    "a drop from 25% to 5%": (0.25, 0.2, 80),
}


def verdicts(chance, drop, delay, spell=0):
    """Of rules that are delivered `delay` sessions after they were first said three times.

    With `spell`, the topic comes and goes, for that many sessions on average.
    """
    sittings = [ScopedSession(number, number, "agent", "scope") for number in range(1, 200)]
    for seed in range(500):
        dice, said, delivered, is_topic = random.Random(seed), set(), 999, True
        for number in range(1, 200):
            is_topic ^= bool(spell) and dice.random() < 1 / (spell if is_topic else 2 * spell)
            now = (chance if is_topic else 0.02) * (drop if number >= delivered else 1)
            said |= {number} if dice.random() < now else set()
            delivered = number + delay if len(said) == 3 and delivered == 999 else delivered
        if delivered < 200:
            since = made_at(sittings, said, delivered)
            yield compare(sittings, said, {"agent": delivered}, since).verdict


if __name__ == "__main__":
    for name, case in CASES.items():
        found = list(verdicts(*case))
        print(f"{name:<52}{found.count('fewer') / len(found):6.1%} of {len(found)}")
