"""The formats of contact files."""
