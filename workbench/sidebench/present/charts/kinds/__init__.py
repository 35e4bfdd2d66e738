"""The kinds of chart. Each module here defines `KIND`, and the catalogue finds it."""
