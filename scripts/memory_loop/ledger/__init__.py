"""`status`: joins what the tutor, replay, the audit and pruning know of each rule, and advises."""
