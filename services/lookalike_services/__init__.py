"""The four gRPC services of lookalike, and what they share."""
