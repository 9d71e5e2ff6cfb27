"""Plans for the passes of the flow bound, and the best mixture of them."""
