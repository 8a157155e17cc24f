"""What obeying a rule looks like: the engine that applies a monitor, and the store of reviewed ones.

The engine is `observing` and what that imports. It imports nothing slow.
"""
