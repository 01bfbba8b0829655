"""How people go on after a first search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import polars as pl
from markupsafe import Markup

from indexer.insights.charts import trajectory
from indexer.insights.queries import Queries
from indexer.insights.scale import SHAPES, Level, draw_together, place, project, shape_of
from models.arrays import Array

MAX_SESSIONS, MAX_STEPS, MAX_LENGTH = 5000, 15_000, 12
DRAWN, DRAWN_LENGTH = 2, 6  # sessions of each shape


class Step(NamedTuple):
    queries: tuple[str | None, str | None]
    level: Level
    similarity: float
    clicked: bool


class Walk(NamedTuple):
    """A session of two or more different queries."""

    queries: list[str | None]  # None where it may not be shown
    clicked: list[bool]
    levels: list[Level]  # of each step
    shape: str | None  # it takes three queries to have one
    similarities: Array

    def steps(self) -> Iterator[Step]:
        return map(Step, pairwise(self.queries), self.levels, self.similarities.diagonal(1).tolist(), self.clicked[1:])

    @property
    def drawing(self) -> Markup:
        return trajectory(project(self.similarities), self.levels)


@dataclass(frozen=True)
class Share:
    count: int
    share: float
    clicked: float  # the share of them that ended in a click
    examples: list[Any]


@dataclass(frozen=True)
class Sessions:
    count: int
    clicked: float  # the share with a click
    reworded: int
    sampled: int
    levels: dict[Level, Share]  # whose example is the pair of queries of its median step
    shapes: dict[str, Share]  # whose examples are walks

    @classmethod
    def of(cls, searches: pl.DataFrame, sample: pl.DataFrame, queries: Queries, topic_of: Mapping[str, int]) -> Self:
        walks = [_walk(queries, topic_of, *row) for row in sample["query", "shown", "clicked"].iter_rows()]
        steps = sorted((step for walk in walks for step in walk.steps()), key=lambda step: step.similarity)
        levels = {}
        for level in Level:
            own = [step for step in steps if step.level is level]
            printable = [step.queries for step in own if None not in step.queries]
            levels[level] = _share([step.clicked for step in own], len(steps), printable[len(printable) // 2 :][:1])
        shaped = [walk for walk in walks if walk.shape]
        shapes = {}
        for shape in SHAPES:
            alike = [walk for walk in shaped if walk.shape == shape]
            shapes[shape] = _share([walk.clicked[-1] for walk in alike], len(shaped), _examples(alike))
        count, clicked = searches["session"].n_unique(), searches.filter("clicked")["session"].n_unique()
        return cls(count, clicked / count, len(_reworded(searches)), len(walks), levels, shapes)


def sample_sessions(searches: pl.DataFrame) -> pl.DataFrame:
    """Sessions with a reformulation, drawn at random, as lists. A query that is repeated at once counts once."""
    reworded = _reworded(searches)
    drawn = reworded.sample(min(len(reworded), MAX_SESSIONS), shuffle=True, seed=0)
    rows = drawn.join(searches, on="session", maintain_order="left_right")
    runs = rows.group_by(run=pl.struct("session", "query").rle_id(), maintain_order=True).agg(
        pl.col("session", "query").first(), pl.col("clicked").any(), shown=(pl.col("shown") & pl.col("open")).all()
    )
    sessions = runs.group_by("session", maintain_order=True).agg(pl.col("query", "shown", "clicked").head(MAX_LENGTH))
    return sessions.filter(pl.col("query").list.len().cum_sum() <= MAX_STEPS)


def _reworded(searches: pl.DataFrame) -> pl.DataFrame:
    return searches.drop_nulls("next").select("session").unique(maintain_order=True)


def _walk(
    queries: Queries, topic_of: Mapping[str, int], texts: list[str], shown: list[bool], clicked: list[bool]
) -> Walk:
    topics = [topic_of.get(text, 0) for text in texts]
    similarities = draw_together(queries.similarities(texts), topics, queries.knows_meaning)
    words = [queries.words[text] for text in texts]
    steps = zip(pairwise(words), similarities.diagonal(1).tolist(), strict=True)
    levels = [place(before, after, similarity, queries.knows_meaning) for (before, after), similarity in steps]
    shape = shape_of(levels, similarities, queries.knows_meaning) if len(texts) > 2 else None
    return Walk(
        [text if ok else None for text, ok in zip(texts, shown, strict=True)], clicked, levels, shape, similarities
    )


def _share(clicked: list[bool], total: int, examples: list[Any]) -> Share:
    return Share(len(clicked), len(clicked) / max(total, 1), sum(clicked) / max(len(clicked), 1), examples)


def _examples(walks: list[Walk]) -> list[Walk]:
    """The most telling: with the fewest queries withheld, and then the most different ones."""
    distinct = {frozenset(walk.queries): walk for walk in walks if len(walk.queries) <= DRAWN_LENGTH}
    return sorted(distinct.values(), key=lambda w: (w.queries.count(None), -min(len(set(w.queries)), 4)))[:DRAWN]
