"""What an agent did, as steps in order, whichever host it ran in."""
