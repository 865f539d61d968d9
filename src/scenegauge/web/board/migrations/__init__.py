"""Schema changes, applied in order when a leaderboard starts."""
