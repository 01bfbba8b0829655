"""The feature groups, and which of them each ranker uses."""

from typing import Any

from features.bm25 import Bm25
from features.click_graph import ClickGraph
from features.clicked_queries import ClickedQueries
from features.clicks import Clicks
from features.clsm import ClsmCosine
from features.group import FeatureGroup
from features.language import Language
from features.matching import Matching
from features.ngrams import Ngrams
from features.popularity import Popularity
from features.tfidf import TfIdf
from features.transformer import TransformerVectors
from features.vectors import Vectors

GROUPS: dict[str, type[FeatureGroup[Any]]] = {
    "bm25": Bm25,
    "tfidf": TfIdf,
    "clsm": ClsmCosine,
    "click_graph": ClickGraph,
    "matching": Matching,
    "language": Language,
    "ngrams": Ngrams,
    "clicks": Clicks,
    "popularity": Popularity,
    "clicked_queries": ClickedQueries,
    "vectors": Vectors,
    "transformer": TransformerVectors,
}

PAPER = ["bm25", "tfidf", "clsm", "click_graph"]
BEST = ["bm25", *(name for name in GROUPS if name not in PAPER)]
