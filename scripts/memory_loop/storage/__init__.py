"""Locked, atomic and durable reads and writes."""
