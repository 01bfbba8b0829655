"""The click log: loaded batches, and the service's own traffic."""

from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

import polars as pl

from corpus.clicklog.manifest import Batch, Manifest
from corpus.clicklog.schema import ROW
from corpus.clicklog.traffic import scan_traffic


class ClickLog:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.folder = data / "clicks"

    def scan(self) -> pl.LazyFrame:
        """Every row once: batches in load order, rows in file order."""
        batches = Manifest.read(self.folder / "log.json").batches
        loaded = [pl.scan_parquet(self.folder / b.file).filter(~pl.col("repeat")).select(ROW.names()) for b in batches]
        return pl.concat([*loaded, scan_traffic(self.data)])

    def add(self, source: str, rows: pl.DataFrame) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        manifest = Manifest.read(self.folder / "log.json")
        manifest.last_id += 1
        file = f"{manifest.last_id}-{token_hex(4)}.parquet"
        copy = pl.int_range(pl.len(), dtype=pl.UInt32).over(ROW.names())
        rows.with_columns(copy=copy, repeat=False).write_parquet(self.folder / file)
        time = pl.col("timestamp")
        counts = rows.select(rows=pl.len(), clicks=pl.col("clicked").sum(), first=time.min(), last=time.max())
        batch = Batch(id=manifest.last_id, source=source, loaded=datetime.now(UTC), file=file, **counts.to_dicts()[0])
        manifest.batches.append(batch)
        manifest.write(self.folder / "log.json")
