"""Pictures from geometry, on the CPU: rasteriser, shading, visibility and marks."""
