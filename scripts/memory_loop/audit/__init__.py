"""What did the agent really do? Monitors, applied to past sessions."""
