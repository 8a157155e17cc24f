"""From Markdown to rules, and from a stored link back to its rule. A lesson is a rule that is quizzed."""
