"""Resumable jobs, for `batch` and `bench`: their fingerprints and records, their folder, and what runs them."""
