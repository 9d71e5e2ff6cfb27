"""Clusters of a graph, each answer with what can be proved about it."""
