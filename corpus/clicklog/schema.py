"""A row of the click log: one result of one search. Only `query` and `clicked` are never null."""

import polars as pl

ROW = pl.Schema(
    {
        "query": pl.String(),  # as typed
        # The document, by any of three references. A row with none is a search that found nothing.
        "doc_id": pl.String(),
        "url": pl.String(),
        "title": pl.String(),
        "clicked": pl.Boolean(),
        "position": pl.Int32(),  # from 1
        "timestamp": pl.Datetime("us", "UTC"),
        "user_id": pl.String(),
        "search_id": pl.String(),
        "session_id": pl.String(),
        "ranker": pl.String(),  # what ordered the results, where Clickrank did: `bm25`, or `best:BUNDLE`
    }
)
