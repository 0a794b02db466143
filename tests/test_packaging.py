"""Installs the package outside the checkout, as a user does."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.conftest import OUTER_ENVIRONMENT

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[1]
UV = str(Path(sys.executable).with_name("uv"))


def uv(*arguments):
    # Only what says where packages come from is taken from the outer environment.
    wanted = ("PATH", "UV_", "PIP_", "SSL_", "REQUESTS_CA", "HTTPS_PROXY", "NO_PROXY")
    outer = {k: v for k, v in OUTER_ENVIRONMENT.items() if k.upper().startswith(wanted)}
    subprocess.run([UV, "--quiet", *map(str, arguments)], env={**os.environ, **outer}, check=True)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_and_learns(home, tmp_path, origin):
    if origin == "wheel":
        uv("build", ROOT, "--out-dir", tmp_path)
        (package,) = tmp_path.glob("*.whl")
        tops = {name.split("/")[0].split("-")[0] for name in zipfile.ZipFile(package).namelist()}
        assert tops == {"shadowclone"}
    else:
        package = f"git+{ROOT.as_uri()}"
    uv("venv", "--python", sys.executable, tmp_path / "my env")
    uv("pip", "install", "--python", tmp_path / "my env", "-c", ROOT / "constraints.txt", package)

    def installed(*arguments):
        process = home.spawn(*arguments, command=[str(tmp_path / "my env/bin/shadowclone")])
        out, err = process.communicate()
        assert process.returncode == 0, err
        return out

    assert "Use pnpm, not npm" in installed("demo")
    home.claude("always use uv, never pip")
    installed("init", "--yes", "--source", "claude-code")
    assert "Always use uv, never pip" in installed("learn")
