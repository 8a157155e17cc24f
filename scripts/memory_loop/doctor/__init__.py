"""`memory-loop doctor`: what is wrong with this installation, and the fix for each thing.

It starts no program, and so runs nothing that a repository names.
"""
