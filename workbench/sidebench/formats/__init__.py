"""Turns files into runs. `load` is the way in, and `tools` holds one reader per benchmark tool."""
