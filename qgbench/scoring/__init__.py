"""Prediction files, protocols and metrics. Imports neither torch nor spaCy."""
