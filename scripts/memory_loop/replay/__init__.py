"""Replays your corrections, to see whether your agent still obeys them."""
