"""Cases, checks, and the only code that starts an agent."""
