"""Rows and numbers: CSV, plain text, large JSON objects and NumPy arrays."""
