"""Baselines and their settings, and the one loop that trains, selects on dev and resumes."""
