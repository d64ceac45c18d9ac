from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class BackupFrame(_message.Message):
    __slots__ = ("collections", "sessions")
    COLLECTIONS_FIELD_NUMBER: _ClassVar[int]
    SESSIONS_FIELD_NUMBER: _ClassVar[int]
    collections: bytes
    sessions: bytes
    def __init__(self, collections: _Optional[bytes] = ..., sessions: _Optional[bytes] = ...) -> None: ...
