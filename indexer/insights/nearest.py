"""The existing article nearest to a topic that people found no answer to: the search may only have missed it."""

from collections.abc import Container

import numpy as np

from corpus.documents import Scope
from corpus.text.normalize import normalize
from indexer.insights.queries import Queries
from models.encoder import Encoder
from ranking.search import Searcher

CANDIDATES = 30  # for each query
MIN_SIMILARITY = 0.25


def nearest_title(
    typed: list[str], searcher: Searcher, encoder: Encoder | None, printable: Container[str]
) -> str | None:
    """Of today's public results. Their order is ignored: with no real answer, it follows the stray clicks."""
    results = (result for query in typed for result in searcher.search(query, Scope(), size=CANDIDATES).results)
    titles = sorted({result.document.title for result in results if result.document.title in printable})
    if not titles:
        return None
    texts = [*typed, *map(normalize, titles)]
    alike = Queries(texts, searcher.analyzer, encoder).similarities(texts)[: len(typed), len(typed) :].mean(0)
    return titles[np.argmax(alike)] if alike.max() >= MIN_SIMILARITY else None
