"""What people fail to find: topics, named by their typical words and ranked by their failed searches."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import polars as pl

from indexer.insights.privacy import Privacy
from indexer.insights.queries import Queries

LISTED, WORDS, EXAMPLES, EMPTY_QUERIES = 15, 4, 3, 24
ANSWERED = 0.1  # the share of a topic's searches that must lead to one article; stray clicks come to less


@dataclass(frozen=True)
class Topic:
    words: list[str]
    queries: list[str]
    searches: int
    failed: int
    empty: int  # the failures that found nothing at all
    article: str | None  # that people end up opening, if there is one and it may be shown


@dataclass(frozen=True)
class Topics:
    listed: list[Topic]
    count: int
    queries: int
    coverage: float  # of the searches
    ranked_by: str
    found_nothing: list[tuple[str, int]]  # the commonest queries that did, and how often

    @classmethod
    def of(
        cls,
        searches: pl.DataFrame,
        topic_of: Mapping[str, int],
        queries: Queries,
        privacy: Privacy,
        titles: Mapping[int, str],
    ) -> Self:
        ranked_by, failed = _failure(searches)
        usable = searches.filter("open").with_columns(failed=failed)
        clusters = pl.DataFrame(list(topic_of.items()), {"query": pl.String, "topic": pl.Int32}, orient="row")
        members = usable.join(clusters, on="query")
        counts = members.group_by("topic").agg(
            pl.col("failed").sum(), pl.len(), common=privacy.enough_people, tie=pl.col("query").min()
        )
        # With no user ids nothing is common, but a topic can still be counted, and known by its article.
        eligible = counts.filter(pl.col("failed") > 0, pl.col("common") | (members["person"].count() == 0))
        worst = eligible.sort("failed", "len", "tie", descending=[True, False, False])["topic"].head(LISTED)
        words = _words(list(topic_of), queries)
        spread = words.join(clusters, on="query").group_by("stem").agg(pl.col("topic").n_unique())
        words = words.join(spread.select("stem", rarity=((len(counts) + 1) / pl.col("topic")).log()), on="stem")
        listed = [_describe(members.filter(topic=topic), words, privacy, titles) for topic in worst]
        found_nothing = _commonest(usable, "empty").filter(pl.col("empty") > 0).head(EMPTY_QUERIES).rows()
        return cls(listed, len(counts), len(topic_of), len(members) / len(searches), ranked_by, found_nothing)


def _failure(searches: pl.DataFrame) -> tuple[str, pl.Expr]:
    """The best sign of failure that this log has."""
    if not searches["clicked"].all():
        return "failed", ~pl.col("clicked")
    if searches["next"].count():
        return "reworded", pl.col("next").is_not_null()
    return "searched", pl.col("clicked")


def _words(texts: list[str], queries: Queries) -> pl.DataFrame:
    """A row for each word that could name a topic."""
    words = [
        (text, word.spelling, word.stem, place)
        for text in texts
        for place, word in enumerate(dict.fromkeys(queries.words[text]))
        if not word.is_stop and len(word.spelling.encode()) > 1
    ]
    schema = {"query": pl.String, "spelling": pl.String, "stem": pl.String, "place": pl.Int32}
    return pl.DataFrame(words, schema, orient="row")


def _describe(own: pl.DataFrame, words: pl.DataFrame, privacy: Privacy, titles: Mapping[int, str]) -> Topic:
    answers = own["answer"].drop_nulls().value_counts().filter(pl.col("count") >= max(ANSWERED * len(own), 2))
    return Topic(
        _typical_words(own.select("query", "person", "language").join(words, on="query"), privacy),
        _commonest(own, "failed")["query"].head(EXAMPLES).to_list(),
        len(own),
        int(own["failed"].sum()),
        int(own["empty"].sum()),
        titles.get(answers.sort("count", "answer")["answer"][-1]) if len(answers) else None,
    )


def _commonest(searches: pl.DataFrame, counted: str) -> pl.DataFrame:
    counts = searches.filter("shown").group_by("query").agg(pl.col(counted).sum())
    return counts.sort(counted, "query", descending=[True, False])


def _typical_words(uses: pl.DataFrame, privacy: Privacy) -> list[str]:
    """Frequent here and rare in other topics; by language, and then in the order that people type them."""
    weighed = uses.group_by("spelling", "stem").agg(
        pl.col("place").mean(), pl.col("language").max(), weight=pl.col("rarity").sum(), common=privacy.enough_people
    )
    ranked = weighed.filter("common").sort(pl.col("weight").round(6), "spelling", descending=True)
    typical = ranked.unique("stem", keep="first", maintain_order=True).head(WORDS)
    return typical.sort("language", "place", "spelling")["spelling"].to_list()
