import json
import shutil
import subprocess

import pytest

from tests.conftest import OUTER_ENVIRONMENT
from tests.dispatch.project import make_project

RESULT = {"type": "result", "subtype": "success", "result": "Done.", "total_cost_usd": 0.25}


@pytest.fixture
def agent(home):
    """A project, and a way to make a shell script stand in for Claude Code. The sandbox is real."""
    bubblewrap = shutil.which("bwrap", path=OUTER_ENVIRONMENT["PATH"])
    trial = [bubblewrap, "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]
    if bubblewrap is None or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("This needs a bubblewrap that can start.")
    home.program("bwrap", f'exec {bubblewrap} "$@"')
    home.program("socat", "")
    make_project(home)

    def script(body):
        start = f'[ "$1" = -p ] || exit 0\necho "$@" >> {home.path}/calls'
        home.program("claude", f"{start}\n{body}\necho '{json.dumps(RESULT)}'")

    script("echo two > app.txt")
    return script
