"""Driving logs and scenarios."""
