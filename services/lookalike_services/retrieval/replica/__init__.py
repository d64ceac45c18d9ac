"""The disposable, columnar copy of each collection, kept current from the indexer's feed."""
