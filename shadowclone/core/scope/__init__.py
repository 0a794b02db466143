"""Which owner and repository a folder belongs to. Standard library only: hooks use it."""
