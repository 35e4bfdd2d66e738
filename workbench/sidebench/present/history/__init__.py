"""A history in words, in a chart, and in reports."""
