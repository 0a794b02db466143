import pytest

from tests.agents.seen import allow, assert_equals_a_rebuild
from tests.home import DAY, START
from tests.records import user
from tests.stores import add_lines

RULE = "always use uv, never pip"
LEARNED = {("github.com/acme/api", "Always use uv, never pip")}


@pytest.fixture(autouse=True)
def consent(home):
    allow(home, "claude-code", "claude-prompts")


def history(home, *prompts, session="s", early=3000):
    path = home / ".claude/history.jsonl"
    path.parent.mkdir(exist_ok=True)
    common = {"project": str(home.repo())} | ({"sessionId": session} if session else {})
    for step, prompt in enumerate(prompts):
        add_lines(
            path, {"display": prompt, "timestamp": START + DAY + step * 1000 - early, **common}
        )


def transcript(home, *turns):
    return home.claude(*turns, session="s", day=1)


def counts(home):
    totals = home.learn().totals
    return totals.sessions, totals.prompts, [rule["sessions"] for rule in home.rules()]


@pytest.mark.parametrize("session", ["s", None])
@pytest.mark.parametrize("history_first", [False, True])
def test_a_prompt_in_both_counts_once_whatever_happens_to_the_transcript(
    home, session, history_first
):
    prompts = (RULE, "go on", "go on")
    if history_first:
        history(home, *prompts, session=session)
        assert counts(home) == (1, 3, [1])
    path = transcript(home, *prompts)
    home.learn()
    if not history_first:
        history(home, *prompts, session=session)
    assert counts(home) == (1, 3, [1])
    assert_equals_a_rebuild(home)
    path.unlink()
    assert counts(home) == (1, 3, [1])
    home.learn(rebuild=True)
    assert (counts(home), home.typed()) == ((1, 3, [1]), list(prompts))


@pytest.mark.parametrize("source", ["claude-code", "claude-prompts"])
@pytest.mark.parametrize("how", [("sources", "disable"), ("forget", "--yes", "--source")])
def test_either_source_alone_still_counts_the_prompt(home, source, how):
    transcript(home, RULE)
    history(home, RULE)
    home.learn()
    home.cli(*how, source)
    assert home.active() == LEARNED
    assert (counts(home), home.typed()) == ((1, 1, [1]), [RULE])
    home.cli("sources", "enable", source)
    assert counts(home) == (1, 1, [1])


def test_prompts_that_only_the_history_has_join_their_session(home):
    transcript(home, "one")
    history(home, "/clear", "!ls", "/tmp/a.py is broken", early=-60_000)
    assert (counts(home), home.typed()) == ((1, 2, []), ["one", "/tmp/a.py is broken"])


def test_the_same_words_in_another_session_count_again(home):
    transcript(home, RULE)
    history(home, RULE)
    history(home, RULE, session="other", early=-5000)
    assert counts(home) == (2, 2, [2])


def test_a_prompt_with_a_paste_counts_once_and_forgetting_takes_the_paste(home):
    transcript(home, f"Read this.\n{RULE}")
    history(home, "Read this.\n[Pasted text #1 +9 lines]")
    assert counts(home) == (1, 1, [1])
    home.cli("forget", "--source", "claude-code", "--yes")
    assert (counts(home), home.typed()) == ((1, 1, []), ["Read this."])
    assert b"never pip" not in home.stored()


def test_the_history_does_not_bring_back_what_was_said_in_an_excluded_folder(home):
    path = transcript(home, "one", user(RULE, cwd=str(home.repo("globex/api"))))
    history(home, "one", RULE)
    home.cli("sources", "exclude", "github.com/globex")
    home.learn()
    path.unlink()
    assert (counts(home), home.typed()) == ((1, 1, []), ["one"])
