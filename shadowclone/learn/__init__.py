"""From text to rules, with no model: authorship, then signals and habits, then rules."""
