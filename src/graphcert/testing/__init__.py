"""Test your own solver: reference instances, Hypothesis strategies and the harness."""
