"""File names as text. Messages carry only valid UTF-8, and a file name may hold any bytes."""

import os
import re

# U+FFFD and two hex digits stand for one byte. Real names almost never hold that character, so they
# stay as they are, and it is itself escaped, so no two names meet.
_NEEDS_ESCAPE = re.compile("[\ufffd\udc80-\udcff]")
_ESCAPE = re.compile("\ufffd([0-9A-F]{2})".encode())


def to_text(name: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return "".join(f"\ufffd{byte:02X}" for byte in match[0].encode(errors="surrogateescape"))

    return _NEEDS_ESCAPE.sub(escape, os.fsencode(name).decode(errors="surrogateescape"))


def from_text(text: str) -> str:
    """The name that `to_text` was given, ready for `open`."""
    return os.fsdecode(_ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), text.encode()))
