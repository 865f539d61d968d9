"""Generated rooms: a plan, furniture built from parts, baked light and a walk-through."""
