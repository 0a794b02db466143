"""Declares Codex's source, variables, instruction files, skill folders and engine."""

from shadowclone.agents.codex.locations import codex_home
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
        "codex": SourceFacts(
            "What you typed to Codex, and when you interrupted or refused it. "
            "Never tool output, file contents, thinking or auth.json.",
            is_log=True,
            records_remotes=True,
        )
    },
    private_paths=lambda paths: [paths.home / ".codex", codex_home(paths)],
    variables=("CODEX_HOME",),
    session_variables=("CODEX_THREAD_ID",),
    key_file_variables=("OPENAI_IDENTITY_TOKEN_FILE",),
    connection_variables=("CODEX_CA_CERTIFICATE", "OPENAI_IDENTITY_TOKEN_FILE"),
    global_instructions=lambda paths: [codex_home(paths) / "AGENTS.md"],
    instruction_files=("AGENTS.md", "AGENTS.override.md"),
    skills=SkillFacts(
        lambda paths: [
            common_skills(paths),
            SkillFolder("codex", codex_home(paths) / "skills"),
        ],
        plugin_folders=lambda paths: [codex_home(paths) / "plugins"],
        plugin_pattern=r"/\.(?:codex|agents)/(?:plugins|extensions)/|/\.system/",
    ),
    engine=EngineFacts("codex", "Codex's provider"),
)
