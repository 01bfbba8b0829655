"""Which document a row of the log means. Rows keep their raw references, so documents may come after their clicks."""

from collections.abc import Sequence

import polars as pl

from corpus.documents import Document

REFERENCES = ("doc_id", "url", "title")


def plain_url(url: pl.Expr) -> pl.Expr:
    """Without what varies between links to one page. A fragment stays: it may be a route or one answer of an FAQ."""
    return (
        url.str.replace(r"(?i)^https?://", "")
        .str.replace_all(r"utm_\w+=[^&#]*&?", "")
        .str.replace(r"/*[?&]?(#|$)", "$1")
    )


def plain_title(title: pl.Expr) -> pl.Expr:
    return title.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def resolve(rows: pl.LazyFrame, documents: Sequence[Document]) -> pl.LazyFrame:
    """Add `document`, the index into `documents` of the one that a row means; null if there is none, or several."""
    catalogue = pl.DataFrame(
        {
            "doc_id": [document.id for document in documents],
            "url": [document.url for document in documents],
            "title": [document.title for document in documents],
        },
        schema=dict.fromkeys(REFERENCES, pl.String),
    ).with_columns(document=pl.int_range(pl.len(), dtype=pl.Int32))
    doc_id, url, title = map(pl.col, REFERENCES)

    def find(reference: pl.Expr, key: pl.Expr, among: pl.Expr | bool = True) -> pl.Expr:
        owners = catalogue.select("document", key=key, eligible=among).drop_nulls().unique("key", keep="none")
        owners = owners.filter("eligible", pl.col("key") != "")
        return reference.replace_strict(owners["key"], owners["document"], default=None, return_dtype=pl.Int32)

    link = pl.coalesce(url, doc_id)
    meant = pl.coalesce(
        find(pl.coalesce(doc_id, url), doc_id),
        find(url, url),
        find(plain_url(link), plain_url(url)),
        find(plain_url(link.str.replace("#.*", "")), plain_url(url)),
        find(url + " " + plain_title(title), url + " " + plain_title(title)),
        # A title decides only where nothing speaks against it: another id or address is another document.
        pl.when(doc_id.is_null() & url.is_null()).then(find(plain_title(title), plain_title(title))),
        pl.when(doc_id.is_null()).then(find(plain_title(title), plain_title(title), among=url.is_null())),
    )
    meanings = rows.select(REFERENCES).unique().with_columns(document=meant).collect(engine="streaming")
    return rows.join(meanings.lazy(), on=REFERENCES, how="left", nulls_equal=True, maintain_order="left")
