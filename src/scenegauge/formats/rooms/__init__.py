"""Recordings, labels and metadata of rooms."""
