"""One module per benchmark tool. Each states its `FORMAT`, which the registry finds by itself."""
