"""Phase diagrams: one row of a tidy table for each random instance of a grid of parameters."""
