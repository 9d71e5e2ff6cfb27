"""The multipliers of the spectral bound, from an augmented Lagrangian method on Y = VVᵀ."""
