"""The rank-one solver for C = xxᵀ."""
