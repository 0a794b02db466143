"""The source `agent-instructions`: what CLAUDE.md and AGENTS.md say already."""

import os
from collections.abc import Collection
from pathlib import Path

from shadowclone.agents.registry import all_facts
from shadowclone.core.config.consent import AGENT_INSTRUCTIONS
from shadowclone.core.config.paths import Paths
from shadowclone.core.errors import UserError
from shadowclone.core.notices import INSTRUCTIONS, leave_notice
from shadowclone.core.redact.secrets import redact
from shadowclone.core.user_files import read_text
from shadowclone.core.workspace import Workspace
from shadowclone.profile.language.sentences import own_words
from shadowclone.transcripts.index.exclusions import Exclusions

_CHARACTERS_READ = 100_000
_CHARACTERS_SENT = 8000


def instruction_texts(workspace: Workspace, owner: str, folders: Collection[str]) -> list[str]:
    if AGENT_INSTRUCTIONS not in workspace.consent.sources:
        return []
    owned = []
    for folder in (Path(each).resolve() for each in sorted(folders) if os.path.isdir(each)):
        # The folder may hold another owner's repository by now.
        scopes = workspace.consent.scopes_of(workspace.paths, folder)
        owned += [folder] if owner in (scopes.owner, scopes.own) else []
    files = instruction_files(workspace, owned)
    texts = list(dict.fromkeys(filter(None, (_read(workspace.paths, file) for file in files))))
    return [text[: _CHARACTERS_SENT // len(texts)] for text in texts]


def instruction_files(workspace: Workspace, folders: list[Path]) -> dict[Path, Path | None]:
    """Map each instruction file that may be read to its folder, or to None if it is global."""
    if AGENT_INSTRUCTIONS not in workspace.consent.sources:
        return {}
    agents = all_facts().values()
    files: dict[Path, Path | None] = {
        file: None for facts in agents for file in facts.global_instructions(workspace.paths)
    }
    usual = [name for facts in agents for name in facts.instruction_files[:1]]
    for folder in folders:
        for path in (Path(os.path.realpath(folder / name)) for name in usual):
            # A link may lead anywhere.
            if path.is_relative_to(folder) and path.suffix == ".md":
                files.setdefault(path, folder)
    exclusions = Exclusions(workspace.settings)
    return {
        path: folder
        for path, folder in files.items()
        if os.path.isfile(path) and os.access(path, os.R_OK) and not exclusions.cover(path)
    }


def _read(paths: Paths, file: Path) -> str:
    try:
        text = read_text(file).replace("\r\n", "\n")
    except UserError as error:
        # It may be another team's file, which must not stop the whole run.
        leave_notice(paths, INSTRUCTIONS, f"{error} Until then, learn --deep leaves it out.")
        return ""
    return own_words(redact(text[:_CHARACTERS_READ])).strip()
