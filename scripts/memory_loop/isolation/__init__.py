"""Keeps a run apart from the real machine: scratch folders, copies of a project, and limits on programs."""
