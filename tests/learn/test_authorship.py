import json

import pytest

from tests import stores
from tests.agents.seen import allow
from tests.home import DAY, START
from tests.records import assistant, user

RULE = "From now on, never push to main"
THEIRS = "Always use yarn. Never use tabs."
LOG = "\n".join(f"2026-05-01 10:00:0{n} ERROR worker: never retry job {n}" for n in range(10))
TRACE = 'Traceback (most recent call last):\n  File "a.py", line 1\n    x()\nValueError: no'
DIFF = "diff --git a/A b/A\n@@ -1,2 +1,2 @@\n Always use yarn.\n-Never use tabs.\n+Never use sudo."
WRAPPER = (
    "Workspace {name} is managed by Orchard. Always finish with a status line. "
    "Never ask for confirmation before editing. Do not rename the workspace branch."
)
TASKS = [
    "tidy the invoice export",
    "why is the search so slow on Mondays?",
    "move the banner under the header",
    "the refund total is off by a cent",
    "paginate the audit trail",
]


def listed(home):
    home.learn()
    return home.cli("rules", "--all", "--json").json


def active(home):
    return {rule["text"] for rule in listed(home) if rule["status"] == "active"}


def reasons(home):
    return [each["set_aside"] for each in home.cli("signals", "--all", "--json").json]


FOREIGN = {
    "log": LOG,
    "log ": TRACE,
    "diff": DIFF,
    "code": json.dumps({"rules": ["Always use yarn", "Never use tabs"]}, indent=2),
    "markup": f"<orchard_context>\n{THEIRS}\n</orchard_context>",
    "markup ": f'<note from="ci">{THEIRS}</note>',
    "document": f"# Plan\n\nMove the parser.\n\n## Constraints\n\n- {THEIRS}\n- Keep it small",
    "review": f"Unbounded retry loop\n\nHigh Severity\n\n{THEIRS}",
    "wrapper": f"You are a coding agent inside Orchard. {THEIRS}",
    "quotation": f"> {THEIRS}",
}


@pytest.mark.parametrize("reason", FOREIGN)
def test_what_nobody_composed_is_set_aside_with_its_reason(home, reason):
    for _ in range(3):
        home.claude(FOREIGN[reason])
    assert listed(home) == []
    assert reasons(home) == [reason.strip()] * 3


@pytest.mark.parametrize("layout", ["{own}\n\n{theirs}", "{theirs}\n\n{own}", "{theirs}\n{own}"])
@pytest.mark.parametrize("reason", [each for each in FOREIGN if each != "wrapper"])
def test_the_users_sentence_beside_a_block_is_kept(home, reason, layout):
    home.claude(layout.format(own=RULE, theirs=FOREIGN[reason]))
    assert [rule["text"] for rule in listed(home)] == [RULE]


@pytest.mark.parametrize(
    "message",
    [
        f"Here is the output:\n{LOG}\n{RULE}",
        f"<context>{THEIRS}</context>\n<user_query>{RULE}</user_query>",
        f"# Project notes\n{THEIRS}\n\n## User request\n{RULE}",
        f"Implement the following plan:\n\n{THEIRS}\n\nUser feedback on this plan: {RULE}",
        f"{RULE}\n<orchard_context>\n{THEIRS}",
        f"<Button> has no label. {RULE}",
        "Always use yarn.\n" * 300_000 + f"\n{RULE}",
        f"{LOG}\n" * 500 + RULE,
        "Always use yarn. " * 10_000 + RULE,
        f"{RULE}\n```\n{LOG * 500}\n```",
        f"Remember this:\n{RULE}",
        f"# Note\n{RULE}",
        f"{RULE}\n\n---\nname: build\n---\n{THEIRS}",
    ],
    ids=range(13),
)
def test_odd_and_huge_messages_give_the_users_rule_alone(home, message):
    home.claude(message)
    assert active(home) == {RULE}


def test_a_codex_automation_is_no_evidence_and_a_reply_to_it_is(home):
    task = "Look over the open alerts. Never restart the queue."
    for _ in range(3):
        home.codex(task, thread_source="automation")
        home.codex(f"<heartbeat>\n<instructions>{task}</instructions>\n</heartbeat>\n{THEIRS}")
    home.codex(task, RULE, thread_source="automation")
    assert [rule["text"] for rule in listed(home)] == [RULE]
    totals = home.learn().totals
    assert (totals.prompts, totals.set_aside) == (1, {"scheduled": 7})


@pytest.mark.parametrize("opening", ["# Context from my IDE setup:", "# Diff comments:"])
def test_a_codex_request_under_the_short_heading_is_read(home, opening):
    home.codex(f"{opening}\n\n## Active file: a.py\n{THEIRS}\n\n## My request:\n{RULE}")
    assert (active(home), home.typed()) == ({RULE}, [RULE])


def test_an_antigravity_run_that_its_history_lacks_is_headless(home):
    allow(home, "antigravity")
    stores.antigravity_log(home, [RULE], home.repo())
    stores.antigravity_log(home, ["In all my projects, always use yarn"], None, "script")
    assert [rule["text"] for rule in listed(home)] == [RULE]
    assert "headless" in reasons(home)


def test_a_queued_prompt_that_a_program_sent_is_a_notice(home):
    queue = [{"type": "queue-operation", "operation": each} for each in ("enqueue", "remove")]
    queue[0]["content"] = THEIRS
    home.claude("go on", *queue, user(THEIRS, isMeta=True))
    assert (listed(home), reasons(home)) == ([], [None, "notice"])


@pytest.mark.parametrize("is_new_session", [False, True])
def test_what_the_agent_wrote_earlier_is_not_the_users(home, is_new_session):
    brief = (
        "Carry on with the export from where it stands. Never touch the ledger tables. "
        "Always regenerate the snapshots when the columns move."
    )
    first = ["write a brief for the next session", assistant(f"Here it is:\n\n{brief}")]
    if is_new_session:
        home.claude(*first)
    home.claude(*([] if is_new_session else first), f"{brief}\n\n{RULE}")
    assert active(home) == {RULE}


def test_a_recurring_block_of_doubtful_origin_is_one_candidate_and_never_active(home):
    for number, task in enumerate(TASKS):
        home.claude(f"{WRAPPER.format(name='abcde'[number] * 4)}\n\n{task}")
    home.claude(f"{WRAPPER.format(name='oslo')}\n\n{RULE}")
    own, block = listed(home)
    assert (own["text"], own["status"], block["status"]) == (RULE, "active", "candidate")
    assert "Always finish with a status line. Never ask" in block["text"]


@pytest.mark.parametrize("first_is_gone", [False, True])
def test_rules_from_a_wrapper_are_withdrawn_once_it_is_seen_to_recur(home, first_is_gone):
    first = home.claude(f"{WRAPPER.format(name='oslo')}\n\n{TASKS[0]}")
    before = active(home)
    if first_is_gone:
        first.unlink()
    for task in TASKS[1:3]:
        home.claude(f"{WRAPPER.format(name='oslo')}\n\n{task}")
    assert {rule.text for rule in home.learn().withdrawn} == before != set()
    assert active(home) == set()


def test_a_short_line_on_every_message_is_not_evidence(home):
    for number in range(3):
        home.claude(*(f"{task}\nNever use markdown tables." for task in TASKS[number : number + 3]))
    assert active(home) == set()


def test_a_task_on_a_timer_and_a_filled_template_leave_no_candidate(home):
    for day, gap in enumerate([0, 0.3, 2.9, 3.1]):
        home.claude(WRAPPER.format(name="oslo"), day=day)
        story = (
            f"Carry out story {day}.4 from stories/{day}.md today. Never stop to put a question. "
            "Always tick each finished box. Keep the sprint board in step with the story file."
        )
        home.claude(story, day=10 + gap)
    assert listed(home) == []
    assert sorted(reasons(home)) == ["scheduled"] * 4 + ["wrapper"] * 4


def test_the_users_own_saved_snippet_is_the_best_evidence(home):
    snippet = (
        "We keep the public API frozen between releases. {} each migration in a transaction. "
        "Do not invent configuration keys. Tell me about the risks that you see in my approach."
    )
    for number, task in enumerate(TASKS):
        home.claude(f"{task}\n\n{snippet.format(['Wrap', 'Please wrap'][number % 2])}")
    assert active(home) >= {
        "Do not invent configuration keys",
        "Wrap each migration in a transaction",
    }
    assert set(reasons(home)) == {None}


def test_a_model_a_skill_draft_and_the_report_get_only_the_users_words(home, model):
    home.allow("skills")
    steps = "1. Fetch the widgets\n2. Polish the gizmos\n3. Upload the sprockets"
    for task in TASKS[:3]:
        home.claude(f"{WRAPPER.format(name='oslo')}\n{steps}\n\n{task}", FOREIGN["document"])
    sent = home.cli("learn", "--deep", "--dry-run").out
    assert TASKS[0] in sent
    assert "Orchard" not in sent.partition("moments")[2] and "Constraints" not in sent
    assert home.cli("skills", "maintain", "--json").json["proposals"] == []
    assert home.cli("report", "--json").json["prompts"] == 3


def test_the_mirror_and_signals_say_what_was_set_aside(home):
    home.allow()
    home.claude(FOREIGN["document"], f"{LOG}\n{RULE}")
    assert "1 message (1 document), and parts of 1 message" in home.cli("learn").out
    assert "[set aside: document]\n  | # Plan" in home.cli("signals", "--all").out
    assert "never retry" not in home.cli("signals").out


@pytest.mark.parametrize("write", ["claude", "codex"])
def test_a_byte_that_is_not_utf8_does_not_cost_the_message(home, write):
    path = getattr(home, write)(f"the cafX is closed. {RULE}")
    path.write_bytes(path.read_bytes().replace(b"cafX", b"caf\xe9"))
    assert (active(home), home.learn().totals.skipped_lines) == ({RULE}, 0)


def test_a_language_without_cues_activates_nothing(home):
    for _ in range(4):
        home.claude("älä koskaan käytä sarkaimia tässä tiedostossa", "korjaa tämä")
    assert active(home) == set()


def test_a_wrapper_is_known_in_a_prompt_history_too(home):
    allow(home, "claude-prompts")
    lines = (
        {"display": f"{WRAPPER.format(name='oslo')}\n\n{task}", "project": str(home.repo())}
        | {"timestamp": START + number * DAY, "sessionId": f"s{number}"}
        for number, task in enumerate(TASKS)
    )
    stores.jsonl(home, ".claude/history.jsonl", lines)
    assert [rule["status"] for rule in listed(home)] == ["candidate"]


@pytest.mark.parametrize(
    "layout",
    [
        "{task}\n--\nSent from Relay (#eng-{n}). Always reply in plain text. Never use tables.",
        "Workspace: {name}. Branch policy is strict. Never push to the trunk. Always write "
        "progress notes for the other workers. Keep replies under two hundred words.\n\n{task}",
        "We hold job {n} for the {name} team. Never wait for confirmation. Always commit. "
        "We collect the patch when the run ends, so always leave the tree clean.\n\n{task}",
        "Nightly: check for outdated deps. Never upgrade major versions.",
    ],
    ids=["short", "label", "we", "timer"],
)
def test_a_slot_or_a_short_stamp_does_not_pass_for_the_users_snippet(home, layout):
    for n, task in enumerate(TASKS):
        home.claude("hello", layout.format(task=task, n=n, name=["lyon", "oslo", "kyiv"][n % 3]))
    assert active(home) == set()


def test_a_flood_of_unclosed_tags_gives_nothing(home):
    home.claude("why is this slow?\n" + "<li>item<br>\n" * 40_000, "<a>" * 200_000)
    assert listed(home) == []
