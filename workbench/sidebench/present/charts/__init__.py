"""Charts without Qt: a kind makes a figure, and the layout turns it into shapes for the window or SVG."""
