"""The rules themselves: their wording, their Markdown, the decisions on them, and the compiler."""
