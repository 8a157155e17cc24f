"""Which rules can go, all at once?"""
