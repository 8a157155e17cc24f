"""Do you still know your lessons?"""
