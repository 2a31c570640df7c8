"""Fixtures that several test files share."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run `partita ... --json` in a scratch folder, the working one, that holds the examples."""
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        words = [sys.executable, "-m", "partita", *map(str, arguments), "--json"]
        done = subprocess.run(words, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr if status else json.loads(done.stdout)

    return run
