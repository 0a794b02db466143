"""Declares OpenCode's source, private folders, variables and skill folders."""

from pathlib import Path

from shadowclone.agents.claude_code.facts import CLAUDE_REPOSITORY_SKILLS
from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.agents.opencode.locations import is_in_use, opencode_config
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
    folders = [common_skills(paths), SkillFolder("opencode", opencode_config(paths) / "skills")]
    # It reads Claude Code's only from the usual place.
    claude = SkillFolder("claude-code", paths.home / ".claude/skills")
    return [claude, *folders] if claude.path.parent == claude_home(paths) else folders


FACTS = AgentFacts(
    sources={
        "opencode": SourceFacts(
            "What you typed to OpenCode, and when you interrupted or refused it. "
            "Never tool output, file contents, thinking or your login."
        )
    },
    private_paths=lambda paths: [
        base / "opencode" for base in (paths.home / ".config", paths.user_config, paths.user_data)
    ],
    variables=("OPENCODE_CONFIG_DIR",),
    name_variables=("OPENCODE_DB",),
    session_variables=("OPENCODE", "OPENCODE_PID"),
    skills=SkillFacts(
        _skill_folders,
        in_repository=(
            CLAUDE_REPOSITORY_SKILLS,
            REPOSITORY_SKILLS,
            SkillFolder("opencode", Path(".opencode/skills")),
        ),
        is_wanted=is_in_use,
    ),
)
