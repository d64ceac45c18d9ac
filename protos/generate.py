"""Writes the SDK's generated code: the stubs from the protos, and the blocking client from the asyncio one.

Run it through `make generate`, which pins the generators: stubs refuse any runtime older than theirs.
"""

import subprocess
import sys
from pathlib import Path

import unasync

PROTOS = Path(__file__).parent
SDK = PROTOS.parent / "clients" / "python"
WRITTEN_FOR_EACH = {"__init__.py", "primitives.py"}


def generate_stubs() -> None:
    outputs = [f"--{kind}_out={SDK}" for kind in ("python", "pyi", "grpc_python")]
    sources = sorted(PROTOS.rglob("*.proto"))
    subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTOS}", *outputs, *sources], check=True)


def generate_blocking_client() -> None:
    source, target = SDK / "lookalike" / "aio", SDK / "lookalike" / "blocking"
    files = [path for path in source.glob("*.py") if path.name not in WRITTEN_FOR_EACH]
    names = {"aclosing": "closing", "asynccontextmanager": "contextmanager"}
    unasync.unasync_files(map(str, files), [unasync.Rule(f"{source}/", f"{target}/", names)])
    for path in files:
        generated = target / path.name
        generated.write_text(
            f"# Generated from ../aio/{path.name} by `make generate`.\n{generated.read_text()}"
        )
    for command in (["check", "--select=I", "--fix"], ["format"]):
        subprocess.run([sys.executable, "-m", "ruff", *command, "--quiet", target], check=True)


if __name__ == "__main__":
    generate_stubs()
    generate_blocking_client()
