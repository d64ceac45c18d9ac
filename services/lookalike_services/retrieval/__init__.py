"""Ranks images over a disposable, columnar replica of each collection."""
