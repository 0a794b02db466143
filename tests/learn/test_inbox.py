import sys

import pexpect

from tests.home import COMMAND

THINGS = (
    "ledger basket coupon invoice refund parcel tenant webhook banner cursor locale audit".split()
)


def candidates(home, *flags):
    listed = home.cli("rules", "--json", *flags).json
    return [rule["text"] for rule in listed if rule["status"] == "candidate"]


def test_the_best_come_first_and_the_weakest_only_with_all(home):
    weak = "The ledger_total helper should probably move to src/ledger then"
    home.claude(weak, "don't mock the ledger", "don't stub the basket")
    home.claude("don't stub the basket")
    home.learn()
    assert candidates(home) == ["Don't stub the basket", "Don't mock the ledger"]
    assert candidates(home, "--all") == [*candidates(home), weak]


def test_a_rejection_lowers_the_candidates_like_it(home):
    home.claude("don't mock the ledger", "don't mock the basket", "don't squash the fixups")
    home.learn()
    order = candidates(home)
    first, like = (text for text in order if "mock" in text)
    home.cli("rules", "reject", next(r["id"] for r in home.rules() if r["text"] == first))
    assert order[-1] != like
    assert candidates(home) == ["Don't squash the fixups", like]


def test_a_single_mention_ages_out_and_its_evidence_stays(home):
    home.claude("don't mock the ledger", day=0)
    home.claude("speed up the export", day=150)
    home.learn()
    assert (candidates(home), candidates(home, "--all")) == ([], ["Don't mock the ledger"])
    home.claude("don't mock the ledger", day=151)
    home.learn()
    assert [rule["sessions"] for rule in home.rules("candidate")] == [2]


def test_a_scope_lists_25_at_most_and_learn_shows_ten(home):
    home.allow()
    for verb in ("mock", "stub", "vendor"):
        home.claude(*(f"don't {verb} the {thing}{verb}" for thing in THINGS))
    assert home.cli("learn").out.count("Don't") == 10
    assert (len(candidates(home)), len(candidates(home, "--all"))) == (25, 36)


def test_review_offers_more_only_after_the_best_ten(home):
    home.claude(*(f"don't mock the {thing}" for thing in THINGS))
    home.learn()
    review = pexpect.spawn(sys.executable, [*COMMAND[1:], "review"], encoding="utf-8")
    for number in range(1, 11):
        review.expect(rf"{number} of 10 in github.com/acme/api.*mock the.*\[q\]uit")
        review.send("s")
    review.expect(r"\[m\]ore")
    review.send("m")
    review.expect(r"1 of 2 in.*\[q\]uit")
    review.send("q")
    review.expect(pexpect.EOF)
    assert review.wait() == 0
