"""A blind pairwise study of two systems."""
