"""Rows and numbers: CSV, xlsx, plain text, large JSON objects and NumPy arrays."""
