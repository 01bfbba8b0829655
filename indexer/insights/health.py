"""How often searches fail, and how far down people click: in all, over time, by language and by ranker."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

import polars as pl
from markupsafe import Markup

from indexer.insights.charts import COLOURS, line_chart

LOADED = "not Clickrank"  # the ranker of rows that were loaded
MIN_SEARCHES = 10  # for a point on a chart of rates
LAST_POSITION = 10

_CLICKED, _EMPTY, _TIME = pl.col("clicked"), pl.col("empty"), pl.col("timestamp")
MEASURES = {
    "searches": pl.len(),
    "empty": _EMPTY.mean(),
    "unclicked": (~_CLICKED & ~_EMPTY).mean(),
    "clicked": _CLICKED.mean(),
    "position": pl.col("position").mean(),
    "first": _TIME.min(),
    "last": _TIME.max(),
}
CHARTS = {
    "searches": ("Searches", ",.0f"),
    "empty": ("Found nothing", ".1%"),
    "unclicked": ("Had results, got no click", ".0%"),
    "position": ("Mean position of the highest click", ".1f"),
}


@dataclass(frozen=True)
class Breakdown:
    rows: list[dict[str, Any]]  # `name`, and each of `MEASURES`
    charts: dict[str, Markup]  # by title, with a line for each row


@dataclass(frozen=True)
class Health:
    overall: dict[str, Any]
    period: str  # of a point on the charts
    languages: Breakdown
    rankers: Breakdown | None
    positions: list[float]  # the share of highest clicks at each, and last of those further down

    @classmethod
    def of(cls, searches: pl.DataFrame) -> Self:
        overall = searches.select(**MEASURES).row(0, named=True)
        days = (overall["last"] - overall["first"]).days if overall["first"] else 0
        period, every = ("day", "1d") if days <= 35 else ("week", "1w") if days <= 400 else ("month", "1mo")
        searches = searches.with_columns(pl.col("ranker").fill_null(LOADED), start=_TIME.dt.truncate(every))
        rankers = _break_down(searches, "ranker", period) if (searches["ranker"] != LOADED).any() else None
        clicks = searches["position"].drop_nulls().clip(upper_bound=LAST_POSITION + 1)
        positions = (
            [clicks.eq(n + 1).arg_true().len() / len(clicks) for n in range(LAST_POSITION + 1)] if len(clicks) else []
        )
        return cls(overall, period, _break_down(searches, "language", period), rankers, positions)


def _break_down(searches: pl.DataFrame, column: str, period: str) -> Breakdown:
    groups = searches.group_by(name=column).agg(**MEASURES).sort("name")
    latest = groups.sort("last", descending=True, nulls_last=True, maintain_order=True).head(len(COLOURS))
    rows = latest.sort("searches", "name", descending=[True, False]).to_dicts()
    points = searches.drop_nulls("start").group_by(column, second=pl.col("start").dt.epoch("s")).agg(**MEASURES)

    def label(second: float) -> str:
        day = datetime.fromtimestamp(second, UTC)
        return f"{day:%b %Y}" if period == "month" else f"{day.day} {day:%b}"

    charts = {}
    for measure, (title, y_format) in CHARTS.items():
        known = points.drop_nulls(measure).filter(pl.col("searches") >= (measure != "searches") * MIN_SEARCHES)
        lines = {row["name"]: known.filter(pl.col(column) == row["name"])["second", measure] for row in rows}
        if known[measure].sum():
            charts[title] = line_chart(
                title, {name: dict(line.rows()) for name, line in lines.items()}, label, y_format
            )
    return Breakdown(rows, charts)
