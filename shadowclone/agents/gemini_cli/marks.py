"""The fixed texts by which its hooks and its reader both tell who wrote a message."""

from shadowclone.agents.protocols.hooks import HELD

HEADLESS_MARK = f"{HELD} This run is headless."
AFTER_SUMMARY = "Got it. Thanks for the additional context!"
"""What a compaction puts in the model's mouth, between the summary and the messages it keeps."""
FILES = "--- Content from referenced files ---"
"""Parts a prompt from the files that it names."""
