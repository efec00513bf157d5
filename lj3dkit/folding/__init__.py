"""Runs a method: levels, replicas, threads and selection."""
