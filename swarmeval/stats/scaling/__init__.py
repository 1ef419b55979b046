"""Does more pay, such as more agents or more rounds?"""
