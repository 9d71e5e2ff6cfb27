"""The statements of the two supplements, each written as a user writes a conjecture."""
