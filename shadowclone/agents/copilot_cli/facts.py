"""Declares Copilot CLI's source, private folders, variables and skill folders."""

from pathlib import Path

from shadowclone.agents.claude_code.facts import CLAUDE_REPOSITORY_SKILLS
from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.protocols.facts import (
    REPOSITORY_SKILLS,
    AgentFacts,
    SkillFacts,
    SkillFolder,
    SourceFacts,
    common_skills,
)
from shadowclone.core.config.paths import Paths


def _skill_folders(paths: Paths) -> list[SkillFolder]:
    own = SkillFolder("copilot-cli", copilot_home(paths) / "skills")
    return [own] if paths.moved_by("COPILOT_HOME") else [common_skills(paths), own]


FACTS = AgentFacts(
    sources={
        "copilot-cli": SourceFacts(
            "What you typed to Copilot CLI, and when you interrupted or refused it. "
            "Never tool output, file contents or thinking.",
            records_remotes=True,
        )
    },
    private_paths=lambda paths: [
        paths.home / ".copilot",
        copilot_home(paths),
        paths.home / ".config/github-copilot",
        paths.user_config / "github-copilot",
    ],
    variables=("COPILOT_HOME",),
    session_variables=("COPILOT_CLI",),
    skills=SkillFacts(
        _skill_folders,
        in_repository=(
            CLAUDE_REPOSITORY_SKILLS,
            REPOSITORY_SKILLS,
            SkillFolder("copilot-cli", Path(".github/skills")),
        ),
        is_wanted=lambda paths: copilot_home(paths).is_dir(),
        plugin_folders=lambda paths: [copilot_home(paths) / "installed-plugins"],
        plugin_pattern=r"/\.copilot/installed-plugins/",
    ),
)
