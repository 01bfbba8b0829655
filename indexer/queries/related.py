"""Listing the queries that may be shown to other people."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import polars as pl

from corpus.clicklog.log import ClickLog
from corpus.clicklog.sessions import is_id
from corpus.engines import open_engine
from corpus.settings import Settings
from corpus.text import Analyzer
from corpus.text.normalize import normalize
from indexer.queries.origin import Origin
from indexer.training.history import read_history
from models import stored
from models.click_model import weigh_clicks
from models.query_graph import destinations
from models.training.embedding import embed_all
from models.training.gebert.finetuning import export_encoder
from ranking.queries.related import MIN_PEOPLE, RelatedQueries
from ranking.queries.store import QueryStore

MAX_QUERIES = 100_000  # the most searched
MAX_CHARACTERS = 200  # a longer one is a paste, and no suggestion


def refresh_related(settings: Settings, origin: Origin) -> None:
    entries, encoder = shareable_queries(settings), export_encoder(origin.load())
    tokens = [encoder.tokenizer.tokenize(query) for query, *_ in entries]
    related = RelatedQueries.of(encoder, embed_all(encoder.transformer, tokens, "Embedding the queries"), entries)
    with QueryStore(settings.data).replacing("related", origin.about()) as folder:
        stored.save(related, folder)
    print(f"Related queries: {len(entries):,} led to a click and were searched under {MIN_PEOPLE} or more user ids.")


def shareable_queries(settings: Settings) -> list[list[str]]:
    """Each query that enough people searched, followed by the ids of the documents that it led to."""
    rows = ClickLog(settings.data).scan().filter(is_id("user_id"))  # one person has many sessions
    analyzer = Analyzer(settings.dictionary)
    with closing(open_engine(settings, analyzer)) as engine:
        history = read_history(rows, engine, analyzer, None)
    # A click after a rewording is not lent here. It could tie a confidential query to a public page.
    log = history.log
    evidence = weigh_clicks(replace(log, searches=replace(log.searches, rephrased=0 * log.searches.rephrased)))
    led_to, texts = destinations(evidence), [query.text for query in history.material.queries]
    popular = np.argsort(-evidence.searchers, kind="stable")[: (evidence.searchers >= MIN_PEOPLE).sum()]
    common = {text for text in _typed_by_enough(rows) if len(text) <= MAX_CHARACTERS}
    shared = [query for query in popular if len(led_to[query]) and texts[query] in common]
    return [[texts[query], *(history.documents[row].id for row in led_to[query])] for query in shared[:MAX_QUERIES]]


def _typed_by_enough(rows: pl.LazyFrame) -> pl.Series:
    """By the ids themselves. The click model takes each search under a service account for another person's."""
    typed = rows.select("query", "user_id").unique().collect(engine="streaming")
    spellings = {query: normalize(query) for query in typed["query"].unique()}
    people = typed.group_by(pl.col("query").replace_strict(spellings)).agg(pl.col("user_id").n_unique())
    return people.filter(pl.col("user_id") >= MIN_PEOPLE)["query"]
