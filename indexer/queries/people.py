"""What the query models hold of a person who has been erased from the log."""

from datetime import datetime
from pathlib import Path

from ranking.queries.store import MAKERS, QueryStore


def forget_in_query_models(data: Path, stored_since: datetime | None, trimmed: datetime | None) -> None:
    """`stored_since` is when the person's rows first entered the log, and `trimmed` when any rows last left it."""
    store = QueryStore(data)

    def may_have_seen(read: datetime | None) -> bool:
        return bool(read and ((stored_since and read >= stored_since) or (trimmed and read <= trimmed)))

    for name, maker in MAKERS.items():
        about = store.about(name)
        if about and name == "related" and may_have_seen(about.created):
            store.remove(name)  # it holds text, and this person may have been a query's fifth
            print(f"The related queries counted this user, and are removed: `{maker}` lists them again.")
        elif about and may_have_seen(about.log_read):
            first = "" if name == "encoder" else f"`{MAKERS['encoder']}` and then "
            print(
                f"The weights in {store.folder / name} may have learned from this user's queries: run {first}"
                f"`{maker}` to replace them, or `indexer queries remove {name}`"
            )
