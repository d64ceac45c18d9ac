"""Pure mathematics that the services share. Knows nothing of gRPC or storage."""
