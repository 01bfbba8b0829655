"""Commands that load data."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from indexer.commands.common import Commands, add_command

if TYPE_CHECKING:
    from corpus.settings import Settings


def register(commands: Commands) -> None:
    kinds = commands.add_parser("load", help="Load documents or clicks.").add_subparsers(required=True)
    add_command(kinds, "docs", "Load documents.", load_docs).add_argument("files", nargs="+", type=Path)
    add_command(kinds, "clicks", "Load a click log.", load_clicks).add_argument("files", nargs="+", type=Path)


def load_docs(settings: Settings, args: Namespace) -> None:
    import polars as pl

    from corpus.documents import Document
    from corpus.engines import open_engine
    from corpus.text import Analyzer

    rows = [row for file in args.files for row in pl.read_ndjson(file, infer_schema_length=None).to_dicts()]
    engine = open_engine(settings, Analyzer(settings.dictionary))
    engine.write(Document(row["id"], row["title"], row.get("body") or "", row.get("url")) for row in rows)
    engine.close()


def load_clicks(settings: Settings, args: Namespace) -> None:
    import polars as pl

    from corpus.clicklog.log import ClickLog
    from corpus.clicklog.schema import ROW

    for file in args.files:
        rows = pl.read_csv(file, infer_schema=False)
        rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ROW if name not in rows.columns)
        rows = rows.with_columns(
            pl.col("clicked").fill_null("1") == "1", pl.col("timestamp").str.to_datetime(time_zone="UTC")
        )
        ClickLog(settings.data).add(file.name, rows.select(ROW.names()).cast(ROW))
