"""Predictors of paths, one to a file."""
