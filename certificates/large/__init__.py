"""Bounds on every partition of graphs that are too large for cuts, in memory linear in the edges."""
