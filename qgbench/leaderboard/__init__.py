"""Stored predictions that anyone can score again."""
