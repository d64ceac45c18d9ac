"""The load harness: Locust scenarios over the blocking SDK.

Importing it hands the whole process to gevent, so other programs run it as a command.
"""

try:
    import locust  # noqa: F401 (it patches the standard library, which must precede the SDK's import)
    import PIL  # noqa: F401
except ModuleNotFoundError:
    raise SystemExit("The load harness needs the `load` extra. Install lookalike[load].") from None

from grpc.experimental.gevent import init_gevent

init_gevent()  # or one call would block all the others
