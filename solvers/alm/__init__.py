"""The augmented Lagrangian method, for program (2) and for its semidefinite tightening."""
