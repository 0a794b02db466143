"""Changes rules, and carries each change through to the learner, the files and the agents."""
