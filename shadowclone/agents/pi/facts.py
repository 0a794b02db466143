"""Declares Pi's source, private folder and variables."""

from shadowclone.agents.protocols.facts import (
    AgentFacts,
    SourceFacts,
)

FACTS = AgentFacts(
    sources={
        "pi": SourceFacts(
            "What you typed to Pi, and when you interrupted it. "
            "Never tool output, file contents or thinking."
        )
    },
    private_paths=lambda paths: [paths.home / ".pi"],
    variables=("PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"),
)
