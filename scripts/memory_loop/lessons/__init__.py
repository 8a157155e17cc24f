"""From Markdown to lessons, and from a stored link back to its lesson."""
