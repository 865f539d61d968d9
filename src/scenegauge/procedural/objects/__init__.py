"""Deformed objects in pairs of views, in the layout of the Nonrigid Correspondence Benchmark."""
