"""What may be printed in a report that is mailed around."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from corpus.documents import Document
from corpus.text.normalize import normalize
from corpus.text.scripts import HAN
from indexer.insights.activity import UNKNOWN

# Ids of three letters or four digits, or fewer, are also ordinary words of queries.
_TELLING_ID = r".{5}|[^0-9]{4}|[^0-9][0-9]|[^ -~]"
_NAME = r"[a-z0-9_]+(?:[.@-][a-z0-9_]+)*"


@dataclass(frozen=True)
class Privacy:
    min_people: int
    restricted: bool  # whether to show what touches restricted documents

    @property
    def enough_people(self) -> pl.Expr:
        """For a group of searches. Those without a user id may all be one person's."""
        return pl.col("person").drop_nulls().n_unique().clip(1) >= self.min_people

    def titles(self, documents: Sequence[Document]) -> dict[int, str]:
        """Those that may be shown."""
        hidden = {normalize(document.title) for document in documents if not self._allows(document)}
        return {n: document.title for n, document in enumerate(documents) if normalize(document.title) not in hidden}

    def screen(self, searches: pl.DataFrame, documents: Sequence[Document], user_ids: pl.Series) -> pl.DataFrame:
        """Add `open`, for a search that may count toward something printed, and `shown`, for a printable query.

        A query is barred by a restricted title or a user id in it, by one click on a restricted document, or by most of
        its clicks being on documents that are gone. A single search is left out if it only came near such a document.
        """
        query, opened = pl.col("query"), pl.col("opened")
        hidden = [number for number, document in enumerate(documents) if not self._allows(document)]
        gone = [] if self.restricted else [UNKNOWN]
        telltale = _telltale(searches["query"].unique(), [documents[number].title for number in hidden], user_ids)
        clicks = searches.select(query, opened).explode("opened", empty_as_null=True).drop_nulls()
        leads = clicks.group_by(query).agg(astray=opened.is_in(hidden).any() | (opened.is_in(gone).mean() >= 0.5))
        barred = query.is_in(pl.concat([telltale, leads.filter("astray")["query"]]).implode())
        came_near = pl.col("answer").is_in(hidden + gone) | pl.col("first").is_in(hidden)
        searches = searches.with_columns(open=~barred & ~came_near.fill_null(False))
        common = searches.filter("open").group_by(query).agg(shown=self.enough_people).filter("shown")
        return searches.with_columns(shown=query.is_in(common["query"].implode()))

    def _allows(self, document: Document) -> bool:
        return self.restricted or document.acl is None


def _telltale(queries: pl.Series, titles: list[str], user_ids: pl.Series) -> pl.Series:
    """The queries that hold one of the titles or ids."""
    query, ids = pl.col("query"), user_ids.str.to_lowercase()
    phrases = _spaced(pl.lit(pl.Series(map(normalize, titles), dtype=pl.String)))
    has_title = _spaced(query).str.contains_any(phrases.filter(phrases != " ").implode())
    names = query.str.extract_all(_NAME).list.concat(query.str.split(" "))
    has_id = names.list.eval(pl.element().is_in(ids.filter(ids.str.contains(_TELLING_ID)).implode())).list.any()
    return queries.to_frame("query").filter(has_title | has_id)["query"]


def _spaced(text: pl.Expr) -> pl.Expr:
    """With one space around each word and each Chinese character, so that only whole words match."""
    apart = text.str.replace_all(f"[{HAN}]", " $0 ")
    return pl.concat_str(pl.lit(" "), apart, pl.lit(" ")).str.replace_all(r"[\W_]+", " ")
