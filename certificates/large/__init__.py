"""Bounds on every partition of graphs too large for cuts, in memory linear in the edges."""
