"""Tells which rule is meant: by a ref, by a phrase, or after a rewording. Pure."""
