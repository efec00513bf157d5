"""The built-in phasers."""
