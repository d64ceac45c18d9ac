import os
import subprocess
import sys
from pathlib import Path

import pytest

from lookalike_services.runtime.settings import Settings
from tests import pictures


@pytest.fixture
def home(tmp_path):
    """A newcomer's home folder, with the files that the examples name: more pictures than fit a page."""
    for id, content in pictures.families(each=6).items():
        file = tmp_path / "Pictures" / f"{id}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    (tmp_path / "bus.jpg").write_bytes(pictures.encode(pictures.tinted(pictures.blobs(9, 30), "red"), "JPEG"))
    return tmp_path


@pytest.fixture
def run(home):
    """Runs a program in that home, with none of the user's settings or data but the model's cache."""
    cache = os.environ.get("LOOKALIKE_MODEL_CACHE") or Settings.model_fields["model_cache"].default
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith(("LOOKALIKE_", "XDG_"))
    }
    own = {
        "HOME": str(home),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "XDG_STATE_HOME": os.environ["XDG_STATE_HOME"],  # where the test servers leave their tokens
        "LOOKALIKE_MODEL_CACHE": str(cache),
    }

    def run(*command, typed="", status=0, **variables):
        result = subprocess.run(
            command,
            cwd=home,
            env=inherited | own | variables,
            input=typed,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stderr
        return result.stdout + result.stderr

    return run
