"""The page on which a long sequence of runs opens."""
