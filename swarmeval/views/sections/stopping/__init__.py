"""Can the study stop?"""
