"""Divides a file into rules and context. Pure.

`outline` makes a tree of blocks, and `units` gathers them. `instructions` or `lesson_files` then decides
which are rules. `parser` is the way in.
"""
