"""Certificates of the connected subgraph SDP."""
