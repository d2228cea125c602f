"""Exact answers, which stand beside the simulated ones."""
