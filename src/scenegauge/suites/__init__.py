"""The built-in suites. They register through entry points and never import each other."""
