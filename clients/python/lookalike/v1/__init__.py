"""The stubs of the gRPC API, generated from protos/lookalike/v1."""
