import shutil

import pytest

from indexer.cli import main


@pytest.fixture
def data(trained_data, tmp_path):
    return shutil.copytree(trained_data, tmp_path / "data")


@pytest.fixture
def indexer(data, capsys):
    """Runs a command on `data`, and gives its exit code and all that it printed."""

    def run(*arguments, data=data):
        code = main([*map(str, arguments), "--data", str(data)])
        return code, "".join(capsys.readouterr())

    return run
