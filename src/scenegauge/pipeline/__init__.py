"""One function per command. Nothing here names a suite."""
