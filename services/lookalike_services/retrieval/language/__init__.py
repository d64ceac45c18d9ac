"""The query language: from words to a tree, and from a tree to memberships."""
