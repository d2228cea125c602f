"""Flat against nested cross-validation on the user's own data."""
