"""Shows and exports the figures that `present.charts` makes."""
