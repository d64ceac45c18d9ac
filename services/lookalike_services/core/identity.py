"""Keys of images. An id may be longer than LMDB allows a key to be, so its hash stands for it."""

import hashlib

KEY_BYTES = 16


def key_of(id: str) -> bytes:
    return hashlib.blake2b(id.encode(), digest_size=KEY_BYTES).digest()
