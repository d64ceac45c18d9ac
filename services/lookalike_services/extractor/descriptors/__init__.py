"""Plain array functions, each of which measures one thing about a picture."""
