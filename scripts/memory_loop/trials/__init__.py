"""A case, run by an agent and scored. The only code that starts an agent."""
