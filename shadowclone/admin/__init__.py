"""Looks after the installation as a whole: consent, doctor, undo, forget and the schedule."""
