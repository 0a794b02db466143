"""Guards: data that says which commands and edits break a rule. Hooks use it."""
