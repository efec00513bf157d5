"""The built-in imputers."""
