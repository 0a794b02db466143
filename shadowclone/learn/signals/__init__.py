"""Judges each message: whether it steers the agent, and which of its clauses are evidence."""
