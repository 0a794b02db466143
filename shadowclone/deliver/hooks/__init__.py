"""What agents call. It starts in milliseconds, and so uses the standard library alone."""
