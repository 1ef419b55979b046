"""Is the candidate worth its cost, and what else would the money buy?"""
