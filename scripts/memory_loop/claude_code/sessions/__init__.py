"""Claude Code's files of past sessions. Their format is not documented, and changes between releases."""
