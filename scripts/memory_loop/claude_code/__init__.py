"""All that is known of Claude Code: its tools, sessions, settings and flags, and the files that it loads."""
