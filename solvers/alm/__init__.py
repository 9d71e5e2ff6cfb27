"""The augmented Lagrangian method, for program (2) and for its semidefinite tightening.

Read `plain` first. `splitting` is the same iteration made fast, with `anderson`, `eigenspace` and
the kernels of `tridiagonal` and `triangles`. `nuclear` and `partition` run it on the two programs,
and `screen` chooses the steps that `nuclear` checks.
"""
