"""Brackets on the semidefinite tightening of graph partitioning."""
