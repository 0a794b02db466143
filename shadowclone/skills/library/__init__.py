"""One library of skills, kept in step with every agent's folders."""
