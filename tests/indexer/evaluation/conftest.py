import json
import shutil

import pytest

from indexer.cli import main


@pytest.fixture
def run(capsys):
    """Runs `indexer`, and returns what it printed: parsed if it is JSON, or the complaint if it is to fail."""

    def call(*arguments, fails=False):
        code = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert bool(code) == fails, printed.err
        return printed.err if fails else json.loads(printed.out) if "--json" in arguments else printed.out

    return call


@pytest.fixture
def data(trained_data, tmp_path):
    return shutil.copytree(trained_data, tmp_path / "data")


@pytest.fixture
def write(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save
