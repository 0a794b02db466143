"""Declares Claude Code's sources, variables, instruction files, skill folders and engine."""

from pathlib import Path

from shadowclone.agents.claude_code.locations import claude_files, claude_home
from shadowclone.agents.claude_code.retention import RETENTION
from shadowclone.agents.protocols.facts import (
    AgentFacts,
    EngineFacts,
    SkillFacts,
    SkillFolder,
    SourceFacts,
)

CLAUDE_REPOSITORY_SKILLS = SkillFolder("claude-code", Path(".claude/skills"))

FACTS = AgentFacts(
    sources={
        "claude-code": SourceFacts(
            "What you typed to Claude Code, and when you interrupted or refused it. "
            "Never tool output, file contents or thinking.",
            is_log=True,
            retention=RETENTION,
        ),
        "claude-prompts": SourceFacts(
            "Claude Code's list of the prompts that you typed, which outlives its "
            "transcripts. Never what you pasted.",
            benefit="Claude Code deletes its transcripts after 30 days and keeps this list, "
            "and habits show only over months.",
            module="prompt_history",
            history_of="claude-code",
        ),
    },
    private_paths=lambda paths: [paths.home / ".claude", *claude_files(paths)],
    variables=("CLAUDE_CONFIG_DIR",),
    session_variables=("CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED"),
    key_file_variables=("CLAUDE_CODE_CLIENT_KEY", "ANTHROPIC_IDENTITY_TOKEN_FILE"),
    connection_variables=(
        "CLAUDE_CODE_CLIENT_CERT",
        "CLAUDE_CODE_CLIENT_KEY",
        "ANTHROPIC_IDENTITY_TOKEN_FILE",
    ),
    global_instructions=lambda paths: [claude_home(paths) / "CLAUDE.md"],
    instruction_files=("CLAUDE.md", ".claude/CLAUDE.md"),
    skills=SkillFacts(
        lambda paths: [SkillFolder("claude-code", claude_home(paths) / "skills")],
        in_repository=(CLAUDE_REPOSITORY_SKILLS,),
        plugin_folders=lambda paths: [claude_home(paths) / "plugins"],
        plugin_pattern=r"/\.claude/(?:plugins|extensions)/",
    ),
    engine=EngineFacts("claude", "Claude Code's provider", reports_cost=True),
)
