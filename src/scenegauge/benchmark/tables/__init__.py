"""The table of results, with one writer for each format."""
