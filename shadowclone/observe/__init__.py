"""One adapter for each agent's transcripts."""
