"""Replies from files: which item each is for, and whether the file asked what the benchmark asks."""
