"""Does one rule help? Its corrections, run with it and without it."""
