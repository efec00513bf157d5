"""The built-in starts."""
