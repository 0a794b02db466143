"""The learner's version, which every judgement carries."""

VERSION = 4
"""Raise it when a change to the learner, to redaction or to an adapter could change a judgement.

The next `learn` then reads and judges the whole history again.
"""
