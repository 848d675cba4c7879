"""A baseline trained, decoded and scored in one folder."""
