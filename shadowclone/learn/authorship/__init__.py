"""Tells the words that a person composed from those that a program wrote or they pasted."""
