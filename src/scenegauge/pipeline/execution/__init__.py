"""How a command runs: its workers, and the output folder that it claims, fills and resumes."""
