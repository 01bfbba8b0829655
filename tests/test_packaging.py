"""What an install outside the checkout gets, and the lock."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from scripts.lock import declared

ROOT = Path(__file__).parent.parent


def test_a_wheel_holds_every_file_and_writes_the_sample_outside_the_checkout(tmp_path, sample):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site)
        packed = set(wheel.namelist())

    packages = {marker.parent for marker in ROOT.glob("*/__init__.py")}
    files = [path for package in packages for path in package.rglob("*") if path.is_file() and path.suffix]
    assert {str(path.relative_to(ROOT)) for path in files if "__pycache__" not in path.parts} <= packed
    assert "service/console/index.html" in packed

    code = "import sys, indexer.cli as cli; print(cli.__file__); sys.exit(cli.main(['sample', 'out']))"
    environment = os.environ | {"PYTHONPATH": str(site)}
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert output.startswith(str(site))
    for name in ("docs.jsonl", "clicks.csv"):
        assert (tmp_path / "out" / name).read_bytes() == (sample / name).read_bytes()


def test_the_lock_pins_every_declared_dependency():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {pin.name: next(iter(pin.specifier)).version for pin in (Requirement(x) for x in lines if x[0] != "#")}
    for needed in declared():
        version = pins.get(canonicalize_name(needed.name))
        assert version and version in needed.specifier, f"{needed} is not locked; run `make lock`"
