"""What question suites share: options, wording, balancing, reading replies, blind models."""
