"""Grounding in closed loop: what a robot heard, fused with what it sees, live or in a benchmark."""
