"""Certificates for program (2)."""
