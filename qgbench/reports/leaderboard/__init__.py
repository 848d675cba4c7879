"""Stored predictions that anyone can score again, and their rankings."""
