"""The suite and model interfaces; benchmark, run and report files; statistics."""
