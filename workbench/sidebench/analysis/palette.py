"""Run colours that stay apart for colour-blind readers, on light and dark backgrounds."""

# Okabe and Ito's palette without its black and yellow, then colours from Paul Tol's schemes.
_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#999933", "#aa4499", "#44aa99", "#888888", "#cc6677", "#6699cc", "#997700", "#117733"),
    *("#ee99aa", "#994455", "#99bb55", "#7766cc", "#ee8866", "#33bbee"),
)


def colour(index: int) -> str:
    return _COLOURS[index % len(_COLOURS)]
