"""Reversible changes to a row, which every trained baseline takes."""
