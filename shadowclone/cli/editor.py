"""Opens a text in the user's editor."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from shadowclone.cli.terminal import is_interactive
from shadowclone.core.errors import UserError
from shadowclone.core.workspace import Workspace


def open_in_editor(workspace: Workspace, path: Path) -> None:
    """Return once the editor has closed the file."""
    environ = workspace.paths.environ
    editor = environ.get("VISUAL") or environ.get("EDITOR") or ("vi" if is_interactive() else "")
    if not editor:
        raise UserError("There is no editor to open. Name one in the variable EDITOR.")
    # As git does, since the variable may hold arguments: "code --wait".
    command = f"{editor} {shlex.quote(str(path))}"
    if code := subprocess.run(command, shell=True, env=environ, check=False).returncode:
        raise UserError(f"Your editor, {editor}, ended with status {code}.")


@contextmanager
def editing(workspace: Workspace, name: str, content: bytes) -> Iterator[bytes]:
    """Yield what the user makes of a text. If the block refuses it, their draft is kept."""
    workspace.make_state_folder()
    workspace.paths.drafts.mkdir(exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=workspace.paths.drafts), name)
    draft.write_bytes(content)
    try:
        open_in_editor(workspace, draft)
        yield draft.read_bytes() if draft.exists() else b""
    except UserError as error:
        if draft.exists() and draft.read_bytes() != content:
            kept = f"What you wrote is kept in {workspace.paths.shorten(draft)}"
            raise UserError(f"{error} {kept}") from None
        shutil.rmtree(draft.parent)
        raise
    shutil.rmtree(draft.parent)
