"""What obeying a rule looks like: the engine that applies a monitor, and the store of reviewed ones.

The engine is `monitor`, `timeline`, `conditions` and `regexes`. It imports nothing slow.
"""
