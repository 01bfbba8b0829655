"""What a search returns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from corpus.documents import Document

RankerName = Literal["best", "paper", "bm25"]


class Contribution(NamedTuple):
    feature: str
    value: float
    share: float  # of the score; a result's shares add up to its score


@dataclass(frozen=True, slots=True)
class Result:
    document: Document
    score: float
    explanation: list[Contribution] | None = None  # largest share first


@dataclass(frozen=True, slots=True)
class Page:
    results: list[Result]
    has_more: bool
    terms: list[str]  # the analysed words that were searched for, to highlight
    model: str | None  # the bundle that ordered the results; None for BM25
    degraded: bool = False  # the bundle failed, and BM25 answered instead


@dataclass(frozen=True, slots=True)
class Reranked:
    scores: list[float]  # from 0 to 1, in the order of the documents given
    model: str | None
    degraded: bool = False
