"""Ways to judge a structure."""
