"""Closed-loop driving through logged and safety-critical scenarios."""
