"""Which of many systems is first?"""
