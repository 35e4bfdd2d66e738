"""Writes a comparison as terminal text, Markdown, CSV, JSON or HTML."""
