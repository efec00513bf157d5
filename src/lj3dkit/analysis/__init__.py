"""Measurements on structures: superposition, TM-score, fit to contacts, polymer statistics."""
