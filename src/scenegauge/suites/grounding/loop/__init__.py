"""Grounding in closed loop: what a robot heard, fused with what it sees along a recorded trajectory."""
