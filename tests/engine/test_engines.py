import json
import os
import sys

import pytest

from shadowclone.agents.cursor import engine
from shadowclone.core.processes.deadline import Finished, Launch, run_bounded
from tests.home import processes_of
from tests.learn.distill.test_runs import DEEP, owners


def test_a_deadline_ends_even_a_grandchild_that_left_the_group(home):
    script = "import subprocess as s; s.Popen(['sleep', '99'], start_new_session=True)\n"
    script += "print(flush=True); s.run(['sleep', '99'])"
    finished = run_bounded(Launch([sys.executable, "-c", script], "", os.environ), home.path, 1)
    assert (finished.timed_out, finished.stdout, processes_of(home)) == (True, "\n", [])


def test_money_is_overshot_by_at_most_one_reply(home):
    result = {"type": "result", "total_cost_usd": 0.6, "structured_output": {"observations": []}}
    home.program("claude", f"echo '{json.dumps(result)}'")
    owners(home, 6)
    done = home.cli(*DEEP, "--max-usd", 1).json["distill"]
    assert (done["calls"], done["cost_usd"]) == (2, pytest.approx(1.2))


def test_cursors_answer_is_its_last_message():
    texts = ('{"draft": "a longer one"}', '{"a": 1}')
    said = [{"type": "assistant", "message": {"content": [{"text": text}]}} for text in texts]
    stream = "\n".join(map(json.dumps, [*said, {"type": "result", "result": "".join(texts)}]))
    assert engine.read(Finished(0, stream, "", False)).data == {"a": 1}
    assert engine.read(Finished(1, "", "Authentication required", False)).stops_run
