"""What this log and this data folder lack, and what each lack costs the report."""

import polars as pl

from indexer.insights.activity import UNKNOWN
from indexer.insights.model import Model
from indexer.insights.privacy import Privacy


def find_gaps(searches: pl.DataFrame, model: Model, knows_meaning: bool, privacy: Privacy) -> dict[str, str]:
    gaps = {}
    if not searches["person"].count():
        gaps["No user ids"] = "Sessions need a session_id, and without one there are no reformulations or synonyms."
        if privacy.min_people > 1:
            gaps["No user ids"] += (
                f" Nothing shows that {privacy.min_people} different people searched a query, so no query or word is"
                " printed. `--min-people 1` prints them, for your own eyes."
            )
    if not searches["timestamp"].count():
        gaps["No times"] = (
            "There are no trends, a user's searches form sessions only by session_id, and half-typed queries count as"
            " failed searches."
        )
    if searches["clicked"].all():
        gaps["Clicks alone"] = (
            "The log holds no search without a click, so failures cannot be counted. Topics are ranked by the searches"
            " that people reworded, or else by size."
        )
    elif not searches["empty"].any():
        gaps["No empty searches"] = (
            "If your export leaves out the searches that found nothing, the worst gaps are missing."
        )
    if not searches["clicked"].any():
        gaps["No clicks"] = "Every search counts as failed, and no synonym can be mined."
    elif not searches["position"].count():
        gaps["No positions"] = "The report cannot say how far down people had to look."
    if unknown := searches["opened"].list.contains(UNKNOWN).sum():
        gaps["Unknown documents"] = f"{unknown:,} of the searches led to documents that are not in the index." + (
            ""
            if privacy.restricted
            else " Those may be restricted, so the searches are left out of the topics and synonyms."
        )
    if not knows_meaning:
        gaps["No encoder"] = (
            "Queries are compared by spelling alone: a translation or a paraphrase looks like a new subject, and may"
            " form a topic of its own. `--encoder` names one."
        )
    if model.broken:
        gaps["Unreadable model"] = "The current model does not load, so its features are missing. Run `indexer train`."
    elif not model.manifest:
        gaps["No model"] = "There is no held-out gain or feature importance until `indexer train` has run."
    return gaps
