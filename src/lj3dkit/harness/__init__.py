"""Run any methods on the same data, and time and score them alike."""
