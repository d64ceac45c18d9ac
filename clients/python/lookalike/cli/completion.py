"""The words that the shell offers for a query. They are listed here, since Tab cannot wait for a server."""

# A hyphen keeps a term one word for the shell.
TERMS = (
    *("fine", "medium-coarseness", "coarse"),
    *("low-contrast", "medium-contrast", "high-contrast"),
    *("isotropic", "medium-directionality", "directional"),
    *("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "grey", "white"),
    *("bright", "dark", "vivid", "muted", "black-and-white"),
    *("horizontal", "vertical", "diagonal"),
)
_OPERATORS = ("and", "or", "not", "but", "without", "very", "somewhat")


def query_words() -> list[str]:
    return [*TERMS, *_OPERATORS]
