"""A leaderboard: which systems are ahead of which, with no candidate."""
