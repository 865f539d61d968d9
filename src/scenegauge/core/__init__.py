"""Errors, limits, files, seeding and plug-ins: what every other layer stands on."""
