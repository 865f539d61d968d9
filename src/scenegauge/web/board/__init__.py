"""`serve`: a leaderboard that anyone can host."""
