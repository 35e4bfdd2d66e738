"""Matches runs row by row and judges the differences."""
