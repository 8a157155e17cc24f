"""What an agent did, as steps in order, and the readers that make those from the records of its host."""
