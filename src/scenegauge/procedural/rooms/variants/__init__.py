"""Variants of a furnished room: the same room and walk, with a few things changed."""
