"""Certificates of optimality that need only the labels, and no solver."""
