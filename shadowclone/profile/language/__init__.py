"""Words, clauses and what they mean. It knows nothing of sessions or rules."""
