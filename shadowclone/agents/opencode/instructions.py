"""The instruction files that OpenCode loads."""

from shadowclone.agents.protocols.instructions import Instructions, first_present

INSTRUCTIONS = Instructions(
    lambda paths: first_present(
        paths.user_config / "opencode/AGENTS.md", paths.home / ".claude/CLAUDE.md"
    ),
    lambda folder: first_present(folder / "AGENTS.md", folder / "CLAUDE.md"),
)
