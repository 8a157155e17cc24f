"""Reads a shell line without running it: its commands, their words, and the files that they name. Pure."""
