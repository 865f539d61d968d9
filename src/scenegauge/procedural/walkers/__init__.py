"""Generated people who cross a hall between goals."""
