"""Energy tables, the lattice kernel and the gradient optimiser."""
