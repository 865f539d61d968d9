"""Hazards that the ego sets off as it comes near, each with a harmless twin."""
