"""Counting each event once, however many exports hold it.

A stored row has a `copy` number, which tells it from identical rows of its own file. Rows of different batches with
the same content and `copy` are one event, and all but one of them are marked `repeat`. They stay stored, so that
unloading the batch that counted an event leaves it to another that has it too.
"""

from collections.abc import Mapping, Sequence

import polars as pl

_searched = pl.col("search_id").is_not_null()
# Hashes differ between versions of Polars, so none is ever stored.
_CONTENT = pl.struct(
    "query",
    "timestamp",
    "search_id",
    document=pl.coalesce("doc_id", "url", "title"),
    person=pl.when(~_searched | pl.col("timestamp").is_null()).then(pl.coalesce("user_id", "session_id")),
    click=pl.col("clicked") & ~_searched,  # a later export may show the same result of a search, now clicked
).hash()
_EVENT = pl.struct(_CONTENT.alias("content"), "copy").hash()
_BARE = pl.all_horizontal(pl.col("timestamp", "user_id", "search_id", "session_id").is_null())
_TRAFFIC = 0  # comes before every batch


def number_copies(rows: pl.LazyFrame, earlier: Sequence[pl.LazyFrame] = ()) -> pl.LazyFrame:
    """Add `copy` and `repeat` to the rows of a new batch."""
    keys = rows.select("clicked", content=_CONTENT, bare=_BARE).with_row_index().collect()
    index = pl.int_range(pl.len(), dtype=pl.UInt32)
    starts_run = pl.col("content").ne_missing(pl.col("content").shift())
    keys = keys.sort("content", "clicked", descending=True, maintain_order=True)
    keys = keys.with_columns(copy=index - pl.when(starts_run).then(index).forward_fill())
    if earlier and keys["bare"].any():
        keys = _renumber_bare(keys, earlier)
    copies = keys["copy"].gather(keys["index"].arg_sort()).to_frame().lazy()
    return pl.concat([rows, copies], how="horizontal").with_columns(repeat=False)


def _renumber_bare(keys: pl.DataFrame, earlier: Sequence[pl.LazyFrame]) -> pl.DataFrame:
    """A row with no time, user or search id may truly happen again, so only a whole earlier file counts as a repeat."""
    nth = pl.int_range(pl.len(), dtype=pl.UInt32).over("content")
    stored = [batch.filter(_BARE).select(content=_CONTENT, taken="copy").collect() for batch in earlier]
    within = [b for b in stored if b.with_columns(copy=nth).join(keys, on=["content", "copy"], how="anti").is_empty()]
    same = pl.concat([stored[0].clear(), *within]).unique().sort("taken").with_columns(copy=nth)
    free = pl.concat(stored).group_by("content").agg(free=pl.col("taken").max() + 1)
    keys = keys.join(same, on=["content", "copy"], how="left").join(free, on="content", how="left")
    return keys.with_columns(copy=pl.coalesce("taken", pl.col("free") + pl.col("copy"), "copy"))


def settle(
    batches: Mapping[int, pl.LazyFrame], traffic: pl.LazyFrame, touched: pl.LazyFrame
) -> dict[int, pl.LazyFrame]:
    """The batches whose `repeat` marks must change, now that the rows in `touched` have come or gone."""
    sources = {_TRAFFIC: number_copies(traffic), **batches}
    events = touched.select(_EVENT.sort()).collect().to_series()
    if events.is_empty():
        return {}

    def is_touched(hashes: pl.Series) -> pl.Series:  # a hash set of them would take four times the memory
        return events.gather(events.search_sorted(hashes).clip(0, len(events) - 1)) == hashes

    rivals = pl.concat(
        rows.with_row_index()
        .select("index", "repeat", event=_EVENT, wins=pl.col("clicked") | (id == _TRAFFIC), batch=pl.lit(id, pl.UInt32))
        .filter(pl.col("event").map_batches(is_touched, pl.Boolean, is_elementwise=True))
        .collect()
        for id, rows in sources.items()
    )
    rivals = rivals.sort("event", "wins", descending=True, maintain_order=True)
    wrong = rivals.filter(pl.col("repeat") != pl.col("event").eq_missing(pl.col("event").shift()))
    return {id: _flip(batches[id], rows["index"]) for (id,), rows in wrong.partition_by("batch", as_dict=True).items()}


def _flip(batch: pl.LazyFrame, indices: pl.Series) -> pl.LazyFrame:
    flips = pl.repeat(False, batch.select(pl.len()).collect().item(), eager=True).scatter(indices, True)
    marked = pl.concat([batch, flips.to_frame("flip").lazy()], how="horizontal")
    return marked.with_columns(pl.col("repeat") ^ pl.col("flip")).drop("flip")
