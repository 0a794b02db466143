"""Declares Cursor's source, private folders, skill folders and engine."""

from shadowclone.agents.claude_code.locations import claude_home
from shadowclone.agents.codex.locations import codex_home
from shadowclone.agents.cursor.locations import cursor_config, cursor_home
from shadowclone.agents.protocols.facts import (
    AgentFacts,
    EngineFacts,
    SkillFacts,
    SkillFolder,
    SourceFacts,
    common_skills,
)

FACTS = AgentFacts(
    sources={
        "cursor": SourceFacts(
            "What you typed to Cursor's editor and CLI, and when you interrupted or refused it. "
            "To place a chat, also the names of the folders on the way to its project. "
            "Never tool output, file contents, thinking or your login.",
            lacks_folders=True,
            parent_marks_subagent=True,
        )
    },
    private_paths=lambda paths: [
        cursor_home(paths),
        cursor_config(paths),
        paths.home / ".config/cursor",
        paths.user_config / "cursor",
    ],
    variables=("CURSOR_CONFIG_DIR", "CURSOR_DATA_DIR"),
    skills=SkillFacts(
        # It also reads the skills of Claude Code and Codex.
        lambda paths: [
            SkillFolder("claude-code", claude_home(paths) / "skills"),
            common_skills(paths),
            SkillFolder("codex", codex_home(paths) / "skills"),
            SkillFolder("cursor", cursor_home(paths) / "skills"),
        ],
        plugin_pattern=r"/\.cursor/(?:plugins|extensions)/|/skills-cursor/",
    ),
    engine=EngineFacts("cursor-agent", "Cursor"),
)
