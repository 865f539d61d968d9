"""The files of the Nonrigid Correspondence Benchmark."""
