"""Reviewing a room's labels object by object."""
