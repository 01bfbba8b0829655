"""How fast `indexer load clicks` reads a generated log, and in how much memory.

python -m benchmarks.loading [--rows 1000000 5000000] [--format csv]
"""

import argparse
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import run

RESULTS_PER_SEARCH = 10


def generate(path: Path, rows: int) -> None:
    """Searches a few seconds apart, half of them in Chinese, over 100,000 documents and 50,000 users."""
    import polars as pl

    row = pl.col("row")
    search = row // RESULTS_PER_SEARCH
    topic = search.hash(1) % 200_000
    log = (
        pl.LazyFrame()
        .select(row=pl.int_range(rows))
        .select(
            # Each row has a time of its own, which is the slowest case.
            timestamp=(1_767_225_600_000 + row * 317).cast(pl.Datetime("ms")).dt.strftime("%Y-%m-%dT%H:%M:%S%.3fZ"),
            user_id=pl.format("user-{}", search.hash(2) % 50_000),
            search_id=pl.format("search-{}", search.hash(3)),
            query=pl.format(
                "{} {}",
                pl.when(topic % 2 == 0).then(pl.lit("reset password, vpn")).otherwise(pl.lit("邮箱满了怎么办")),
                topic,
            ),
            doc_id=pl.format("kb/article-{}", row.hash(4) % 100_000),
            position=row % RESULTS_PER_SEARCH + 1,
            clicked=(row.hash(5) % 15 == 0).cast(pl.Int8),
        )
    )
    getattr(log, f"sink_{path.suffix[1:]}")(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000, 5_000_000])
    parser.add_argument("--format", choices=["csv", "ndjson", "parquet"], default="csv")
    args = parser.parse_args()
    print("| Rows | File | Load | Rows a second | Rows a CPU second | Peak memory |\n|---|---|---|---|---|---|")
    for rows in args.rows:
        with TemporaryDirectory() as folder:
            log = Path(folder) / f"clicks.{args.format}"
            # In a process of its own: a child's peak memory starts from its parent's.
            with get_context("spawn").Pool(1) as pool:
                pool.apply(generate, (log, rows))
            for load in ("first", "again"):
                wall, cpu, megabytes = run("indexer", "load", "clicks", log, "--data", Path(folder) / "data")
                figures = f"{rows / wall:,.0f} | {rows / cpu:,.0f} | {megabytes:,.0f} MB"
                print(f"| {rows:,} | {log.stat().st_size / 1e6:,.0f} MB | {load} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
