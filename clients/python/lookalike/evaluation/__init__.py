"""Measures search quality through the SDK, on any collection. docs/evaluation.md defines the protocols."""
