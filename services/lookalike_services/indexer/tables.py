"""The indexer's LMDB tables. The comment on each gives its key, then its value."""

META = "meta"  # b"epoch": random bytes that a restore replaces
COLLECTIONS = "collections"  # name: StoredCollection
TRASH = "trash"  # identity of a deleted collection whose entries are still to be swept: nothing

# Every key below starts with a collection's identity.
IMAGES = "images"  # image key: StoredImage
CONTENTS = "contents"  # layout, content hash: StoredContent
FEATURES = "features"  # layout, content hash: a packed record
THUMBNAILS = "thumbnails"  # layout, content hash: a JPEG
FEED = "feed"  # revision: image key. An image has one entry, for its latest change
DELETIONS = "deletions"  # revision: the time of the deletion that this feed entry records
STATISTICS = "statistics"  # nothing more: the fitted statistics

OF_A_COLLECTION = (IMAGES, CONTENTS, FEATURES, THUMBNAILS, FEED, DELETIONS, STATISTICS)
ALL = (META, COLLECTIONS, TRASH, *OF_A_COLLECTION)
