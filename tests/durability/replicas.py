"""Looking into a retrieval replica from outside."""

import hashlib


def folder_of(deployment, collection):
    return deployment.data / "retrieval" / hashlib.sha256(collection.name.encode()).hexdigest()[:24]


def found(collection):
    return sorted(hit.id for hit in collection.search("fine", limit=10**9))
