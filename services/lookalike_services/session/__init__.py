"""Keeps each user's feedback rounds and revised databases. Knows nothing of ranking."""
