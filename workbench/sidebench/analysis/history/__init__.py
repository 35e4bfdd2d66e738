"""A sequence of runs: where each benchmark stepped or crept, and whether the newest run is worse."""
