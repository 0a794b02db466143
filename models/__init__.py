"""The tables and the connection."""
