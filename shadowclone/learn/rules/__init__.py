"""Groups evidence into rules, and gives each its text, scope, status and rank."""
