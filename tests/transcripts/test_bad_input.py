import json
import os
import shutil

import pytest

from shadowclone.agents.parsing import lines
from tests.records import tool_result, user

RULE = "always use uv, never pip"


def line(text, **fields):
    return json.dumps(user(text, uuid=text[:20], sessionId="s", **fields)).encode() + b"\n"


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def test_a_half_written_line_waits_for_the_next_run(home):
    path, last = home.claude("one"), line("two")
    append(path, last[:30])
    totals = home.learn().totals
    assert (totals.prompts, totals.skipped_lines) == (1, 0)
    append(path, last[30:])
    home.learn()
    assert home.typed() == ["one", "two"]


@pytest.mark.parametrize(
    "bad",
    [
        b"{not json\n",
        b"\x00\x00\x00\n",
        b"[1]\n",
        b"[" * 10**5 + b"\n",
    ],
    ids=["syntax", "zeros", "shape", "deep"],
)
def test_a_corrupt_line_is_counted_and_stops_nothing(home, bad):
    append(home.claude("one"), bad + line("two"))
    assert home.learn().totals.skipped_lines == 1
    assert home.typed() == ["one", "two"]


def test_a_bom_crlf_blank_lines_and_half_an_emoji_cost_nothing(home):
    path = home.claude("one")
    content = path.read_bytes() + b"\n" + line("two \ud83d")
    path.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    assert home.learn().totals.skipped_lines == 0
    assert home.typed() == ["one", "two \ufffd"]


def test_a_50_mb_line_is_read(home):
    home.claude("one", tool_result("x" * 50_000_000), "two")
    totals = home.learn().totals
    assert (totals.prompts, totals.skipped_lines) == (2, 0)


def test_a_line_past_the_limit_is_skipped(home, monkeypatch):
    monkeypatch.setattr(lines, "MAX_RECORD_BYTES", 1000)
    home.claude("one", "x" * 5000, "two")
    totals = home.learn().totals
    assert (totals.prompts, totals.skipped_lines) == (2, 1)


def test_files_that_cannot_be_read_are_counted(home):
    folder = home.claude("one").parent
    (folder / "dangling.jsonl").symlink_to(home / "nowhere")
    os.mkfifo(folder / "pipe.jsonl")
    home.write(".codex/sessions/rollout-bad.jsonl.zst", b"not zstd")
    mirror = home.learn()
    assert (mirror.totals.prompts, mirror.unreadable_files) == (1, 3)


def rewrite(path):
    rows = map(json.loads, path.read_text().splitlines())
    path.write_text(
        '{"type": "summary"}\n'
        + "".join(json.dumps(r, indent=None, sort_keys=True) + "\n" for r in rows)
    )


def move(path):
    shutil.move(path.parent, path.parent.with_name("renamed"))


def copy(path):
    shutil.copytree(path.parent, path.parent.with_name("copy"))


@pytest.mark.parametrize("change", [rewrite, move, copy, os.unlink])
def test_a_changed_transcript_neither_doubles_nor_loses_evidence(home, change):
    path = home.claude(RULE, "go on")
    before = home.learn().totals, home.rules()
    why = home.cli("rules", "why", before[1][0]["id"], "--json").json
    change(path)
    assert (home.learn().totals, home.rules()) == before
    assert (home.learn(rebuild=True).totals, home.rules()) == before
    assert home.cli("rules", "why", why["id"], "--json").json == why


def test_reading_line_by_line_gives_what_one_reading_does(home):
    path = home.claude(RULE, "no, wrong file", "don't mock the database in tests", "go on")
    content = path.read_bytes()
    for end in range(0, len(content), 170):
        path.write_bytes(content[:end])
        home.learn()
    path.write_bytes(content)
    stepwise = home.learn().totals, home.rules(), home.typed()
    shutil.rmtree(home.paths.state)
    assert (home.learn().totals, home.rules(), home.typed()) == stepwise


def test_several_batches_on_several_workers_give_the_same(home, monkeypatch):
    monkeypatch.setattr("shadowclone.transcripts.index.scan._BATCH_FILES", 2)
    monkeypatch.setenv("SHADOWCLONE_WORKERS", "2")
    for _ in range(7):
        home.claude(RULE, "go on")
    assert home.learn().totals.prompts == 14
    assert [rule["sessions"] for rule in home.rules()] == [7]
