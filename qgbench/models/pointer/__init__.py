"""Pointer and Pointer+WT."""
