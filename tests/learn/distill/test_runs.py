import json
import signal
from hashlib import sha256

import pexpect
import pytest

from tests.fake_model import moments_in, proposal
from tests.home import COMMAND, processes_of, wait_for
from tests.learn.distill.test_lessons import RULE, WHY

DEEP = ("learn", "--deep", "--yes", "--json")


def owners(home, number):
    for owner in range(number):
        home.claude(f"{WHY} {owner}", cwd=home.repo(f"owner{owner}/api"))
    home.learn()


def sent(model):
    return [moments_in(prompt)[0]["typed"] for prompt in model.prompts]


def test_nothing_is_sent_unasked_and_a_dry_run_prints_what_would_be(home, model):
    owners(home, 1)
    assert "--yes" in home.cli("learn", "--deep", fails=True).err
    printed = home.cli("learn", "--deep", "--dry-run").out
    assert model.prompts == []
    home.cli(*DEEP)
    assert model.prompts == [printed.removesuffix("\n")]
    (call,) = home.cli("ledger", "--json").json
    assert (call["sha256"], call["cost"]) == (sha256(model.prompts[0].encode()).hexdigest(), None)


def test_the_four_outcomes_are_counted_apart_and_only_two_are_tried_again(home, model):
    owners(home, 4)
    replies = [proposal(RULE, WHY), {"proposals": []}, "Happy to help!", 400]
    model.reply = lambda prompt: replies[int(moments_in(prompt)[0]["typed"][-1])]
    outcomes = home.cli(*DEEP).json["distill"]["outcomes"]
    assert outcomes == {"lessons": 1, "nothing": 1, "unreadable": 1, "failed": 1}
    model.prompts.clear()
    assert "NOTHING WAS LEARNED" in home.cli(*DEEP, fails=True).err
    assert sorted(sent(model)) == [f"{WHY} 2", f"{WHY} 3"]


def test_a_429_is_retried_and_each_try_counts_against_the_cap(home, model):
    owners(home, 5)
    model.reply = lambda prompt: 429 if len(model.prompts) == 1 else {"proposals": []}
    result = home.cli(*DEEP, "--max-calls", 3)
    assert len(model.prompts) == 3
    assert result.json["distill"]["moments_left"] == 3


def test_a_401_stops_the_run_at_once(home, model):
    owners(home, 3)
    model.reply = lambda prompt: 401
    assert "not logged in" in home.cli(*DEEP, fails=True).err
    assert len(model.prompts) == 1


def test_a_hang_ends_at_the_time_limit_and_leaves_no_process(home, model):
    owners(home, 3)
    model.reply = model.hang
    assert "No answer came" in home.cli(*DEEP, "--max-minutes", 0.03, fails=True).err
    assert (len(model.prompts), processes_of(home)) == (1, [])


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_no_process_is_left_and_no_finished_call_is_repeated(home, model, number):
    owners(home, 2)
    model.reply = lambda prompt: (
        model.hang(prompt) if len(model.prompts) == 2 else proposal(RULE, WHY)
    )
    killed = home.spawn(*DEEP)
    wait_for(lambda: len(model.prompts) == 2)
    killed.send_signal(number)
    assert killed.wait(30)
    wait_for(lambda: not processes_of(home))
    home.cli(*DEEP)
    assert sent(model)[2:] == sent(model)[1:2]
    assert len(home.rules()) == 2


def test_two_runs_at_once_share_the_cap_and_no_batch(home, model):
    owners(home, 6)
    model.reply = lambda prompt: model.hang(prompt) or {"proposals": []}
    first = home.spawn(*DEEP, "--max-calls", 2)
    wait_for(lambda: model.prompts)
    second = home.spawn(*DEEP, "--max-calls", 3)
    assert "Waiting" in second.stderr.readline()
    model.released.set()
    assert [json.loads(run.communicate()[0])["distill"]["calls"] for run in (first, second)] == [
        2,
        1,
    ]
    assert len(set(sent(model))) == 3


def test_declining_the_result_loses_nothing(home, model):
    owners(home, 1)
    model.reply = lambda prompt: proposal(RULE, WHY)
    child = pexpect.spawn(COMMAND[0], [*COMMAND[1:], "learn", "--deep"], timeout=90)
    for question, answer in (("Send it?", "y"), ("Take these in?", "n")):
        child.expect_exact(question)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    assert home.rules() == []
    home.cli(*DEEP)
    assert ([rule["text"] for rule in home.rules()], len(model.prompts)) == ([RULE], 1)
