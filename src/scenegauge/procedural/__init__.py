"""Generated scenes, whose truth is exact."""
