"""Loading and training a suite whose log has times, then training again after one more day.

python -m benchmarks.training SUITE
"""

import argparse
import csv
import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import run


def without_last_day(log: Path, shortened: Path) -> None:
    with gzip.open(log, "rt", encoding="utf-8", newline="") as source:
        last = max(row["timestamp"][:10] for row in csv.DictReader(source))
        source.seek(0)
        rows = csv.DictReader(source)
        with shortened.open("w", encoding="utf-8", newline="") as target:
            writer = csv.DictWriter(target, rows.fieldnames)
            writer.writeheader()
            writer.writerows(row for row in rows if row["timestamp"] < last)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    suite = parser.parse_args().suite
    with TemporaryDirectory() as folder:
        earlier = Path(folder) / "earlier.csv"
        without_last_day(suite / "clicks.csv.gz", earlier)
        steps = {
            "Load the documents": ("load", "docs", suite / "docs.jsonl.gz"),
            "Load all but the last day's clicks": ("load", "clicks", earlier),
            "Train": ("train",),
            "Load the whole log, of which a day is new": ("load", "clicks", suite / "clicks.csv.gz"),
            "Train again": ("train",),
        }
        usages = {name: run("indexer", *step, "--data", Path(folder) / "data") for name, step in steps.items()}
    print("| Step | Seconds | CPU seconds | Peak memory, MB |\n|---|---|---|---|")
    for name, usage in usages.items():
        print(f"| {name} | {usage.seconds:.1f} | {usage.cpu_seconds:.1f} | {usage.megabytes:,.0f} |")


if __name__ == "__main__":
    main()
