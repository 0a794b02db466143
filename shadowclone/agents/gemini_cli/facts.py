"""Declares Gemini CLI's source, private folder and variables."""

from shadowclone.agents.protocols.facts import (
    AgentFacts,
    SourceFacts,
)

FACTS = AgentFacts(
    sources={
        "gemini-cli": SourceFacts(
            "What you typed to Gemini CLI, and when you interrupted or refused it. "
            "Never tool output, file contents, thinking or your login.",
            lacks_folders=True,
        )
    },
    private_paths=lambda paths: [paths.home / ".gemini"],
    variables=("GEMINI_CLI_HOME",),
)
