"""What would the same spend buy elsewhere?"""
