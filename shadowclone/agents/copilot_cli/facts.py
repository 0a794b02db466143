"""Declares Copilot CLI's source, private folders and variables."""

from shadowclone.agents.copilot_cli.locations import copilot_home
from shadowclone.agents.protocols.facts import (
    AgentFacts,
    SourceFacts,
)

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
)
