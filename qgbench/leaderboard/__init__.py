"""Stored predictions that anyone can score again: their entries, checks, ranks and overviews."""
