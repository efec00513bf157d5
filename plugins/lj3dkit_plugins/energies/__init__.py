"""The built-in energies."""
