"""The one writer of files that the user may also edit."""
