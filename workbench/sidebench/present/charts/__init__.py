"""Charts without Qt: a kind makes a Figure, and a Layout turns it into shapes for the window or for SVG."""
