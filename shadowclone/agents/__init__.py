"""The protocols, and a folder for each agent with all that we know of it."""
