"""Guards: monitors that are applied while the agent works."""
