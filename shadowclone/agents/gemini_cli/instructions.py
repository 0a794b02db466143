"""The instruction files that Gemini CLI loads. It adds its memories to the global one."""

from shadowclone.agents.gemini_cli.locations import gemini_home
from shadowclone.agents.protocols.instructions import Instructions, Memory, only_section

INSTRUCTIONS = Instructions(
    lambda paths: [gemini_home(paths) / "GEMINI.md"],
    lambda folder: [folder / "GEMINI.md"],
    follows_imports=True,
    memory_files=lambda paths: [gemini_home(paths) / "GEMINI.md"],
    memories=lambda _, text: [Memory(only_section(text, "gemini added memories"), None)],
)
