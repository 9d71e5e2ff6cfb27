"""Whole tasks in one call: from a graph to a result that says what is proved."""
