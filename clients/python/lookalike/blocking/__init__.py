"""The blocking client. All but `primitives` is generated from `lookalike.aio`."""
