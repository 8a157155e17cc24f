"""`memory-loop correction` and `memory-loop replay`."""
