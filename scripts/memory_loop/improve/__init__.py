"""The facts that /memory-loop:improve turns into edits, and what the person declined."""
