"""`view`: a look inside scenes, a benchmark or runs."""
