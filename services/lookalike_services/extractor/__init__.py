"""Turns pictures into features and thumbnails. Keeps nothing."""
