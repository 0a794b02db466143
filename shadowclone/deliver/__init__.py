"""Gets the rules to the agents, by installs, hooks and guards."""
