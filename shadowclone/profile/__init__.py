"""Rules: how they are learned, stored, edited and compiled."""
