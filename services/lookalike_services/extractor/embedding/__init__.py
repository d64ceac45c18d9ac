"""Runs a model on ONNX Runtime: fetching its weights, building its graphs, choosing its precision."""

import os

# Both libraries report their use by default, and read these as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
