"""The stages between reading and writing, and the `Problem` that schedules drive."""
