"""Does your agent still obey your corrections?"""
