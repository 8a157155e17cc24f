"""What every other package stands on: errors, language, settings, text, git, the terminal and the system."""
