"""Runs a model on ONNX Runtime: fetching its weights, building its graphs, choosing its precision."""
