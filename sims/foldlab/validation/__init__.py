"""Splits, scores, and the estimates that are made of them."""
