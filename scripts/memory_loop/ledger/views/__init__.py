"""What a person reads: the ledger in a terminal, as Markdown and as a page."""
