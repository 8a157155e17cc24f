"""The experiment: does knowledge help an agent? Three arms that differ only in knowledge."""
