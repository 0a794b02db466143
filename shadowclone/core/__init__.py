"""What every other package builds on: paths, consent, scopes, revisions, git and processes."""
