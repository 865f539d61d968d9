"""The optional parts of a suite. Each has defaults, so a suite overrides only what it has."""
