"""Queries into topics, by what they say and by which of them people try in place of each other."""

import numpy as np
import polars as pl
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, diags_array
from scipy.spatial.distance import squareform

from indexer.insights.queries import Queries
from indexer.insights.space import distances
from models.arrays import Array

MAX_QUERIES = 6000  # clustering takes the square of this
HEIGHT = 1.25  # of the cut. Two unrelated queries are about 1.35 apart, and must not become a topic.
HALF_TRUST = 3  # reformulations of a query
MAX_DOUBT = 0.7  # the share of their likeness that two queries can lose by never being tried together


def most_searched(searches: pl.DataFrame) -> list[str]:
    """Among equals, the failed come first."""
    worded = searches.filter("open", pl.col("query").str.contains(r"\w"))
    counts = worded.group_by("query").agg(pl.len(), pl.col("clicked").sum())
    order = counts.sort("len", "clicked", pl.col("query").hash(), descending=[True, False, False])
    return order["query"].head(MAX_QUERIES).to_list()


def cluster(texts: list[str], queries: Queries, searches: pl.DataFrame) -> dict[str, int]:
    """Each text's topic, by Ward's method."""
    if len(texts) < 2:
        return dict.fromkeys(texts, 1)
    # After a click, people often move on to another need. A log of clicks alone has no better steps.
    steps = searches.filter("open", ~pl.col("clicked") | pl.col("clicked").all())
    together, trust = _tried_together(texts, steps.select("query", "next", "user").unique())
    mutual = np.sqrt(np.outer(trust, trust))
    # A few steps between two queries join them, but it takes many steps elsewhere to part two that read alike.
    alike = queries.similarities(texts) * (1 - MAX_DOUBT * mutual**3)
    alike += (1 - alike) * together * mutual
    tree = linkage(distances(squareform(alike, checks=False)), "ward")
    return dict(zip(texts, fcluster(tree, HEIGHT, "distance").tolist(), strict=True))


def _tried_together(texts: list[str], steps: pl.DataFrame) -> tuple[Array, Array]:
    """The cosines of the queries' neighbours in reformulations, and how far each query's can be trusted."""
    rows = pl.col("query", "next").replace_strict(texts, range(len(texts)), default=None, return_dtype=pl.Int32)
    ends = steps.select(rows).drop_nulls().to_numpy()
    links = csr_array((np.ones(len(ends), np.float32), tuple(ends.T)), (len(texts), len(texts)))
    links += links.T
    # A query is its own nearest neighbour, and by a margin, so that one stray step does not join two topics.
    neighbours = links + diags_array(links.max(1).toarray() + 1)
    neighbours = diags_array((neighbours * neighbours).sum(1) ** -0.5) @ neighbours
    return (neighbours @ neighbours.T).toarray(), links.sum(1) / (links.sum(1) + HALF_TRUST)
