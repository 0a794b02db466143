"""`init` at a terminal: its three screens, and the steps between them."""
