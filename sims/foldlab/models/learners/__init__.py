"""From a batch and its fits to predictions: scikit-learn for any estimator, and kernels for some.

They import Numba and scikit-learn where they first need them, so that help and errors come at once.
"""
