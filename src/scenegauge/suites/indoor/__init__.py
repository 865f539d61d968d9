"""Questions about a room, answered from frames of a walk through it."""
