"""Errors, limits, progress, and typed records with their versions."""
