"""Where the rules of each scope reach, and which reach nothing."""
