"""Declares Gemini CLI's source, private folders, variables and skill folders."""

from pathlib import Path

from shadowclone.agents.gemini_cli.locations import gemini_home, is_in_use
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
    own = SkillFolder("gemini-cli", gemini_home(paths) / "skills")
    return [common_skills(paths), own] if gemini_home(paths).parent == paths.home else [own]


FACTS = AgentFacts(
    sources={
        "gemini-cli": SourceFacts(
            "What you typed to Gemini CLI, and when you interrupted or refused it. "
            "Never tool output, file contents, thinking or your login.",
            lacks_folders=True,
        )
    },
    private_paths=lambda paths: [paths.home / ".gemini", gemini_home(paths)],
    variables=("GEMINI_CLI_HOME",),
    session_variables=("GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH"),
    skills=SkillFacts(
        _skill_folders,
        in_repository=(REPOSITORY_SKILLS, SkillFolder("gemini-cli", Path(".gemini/skills"))),
        is_wanted=is_in_use,
        plugin_folders=lambda paths: [gemini_home(paths) / "extensions"],
    ),
)
