"""Run colours that stay apart for colour-blind readers, on light and dark backgrounds."""

# The first eight differ in hue. Most are Okabe and Ito's, or from Paul Tol's schemes.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#c23b22", "#7f5fd0", "#888888", "#999933"),
    *("#56b4e9", "#aa4499", "#997700", "#44aa99", "#ee8866", "#117733", "#cc6677", "#6699cc"),
    *("#99bb55", "#994455", "#ee99aa", "#33bbee"),
)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]
