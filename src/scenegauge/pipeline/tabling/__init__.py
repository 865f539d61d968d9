"""From runs and reports to the table of `compare --to`."""
