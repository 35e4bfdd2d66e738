"""Puts a comparison into words and figures: cells, charts, and the terminal, Markdown, CSV, JSON and HTML."""
