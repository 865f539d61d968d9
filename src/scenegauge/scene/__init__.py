"""Typed records of scenes, in metres, seconds and radians, with z up."""
