"""Matching methods and the filters that follow them."""
