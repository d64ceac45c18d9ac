"""Keeps the only copy of each collection, fits its statistics and serves its change feed."""
