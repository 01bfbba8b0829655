import polars as pl
import pytest

from corpus.clicklog.references import REFERENCES, resolve
from corpus.documents import Document

DOCUMENTS = [
    Document("007", "VPN setup", url="https://kb/vpn"),
    Document("faq-1", "FAQ", url="https://kb/faq#one"),
    Document("faq-2", "faq", url="https://kb/faq#two"),
    Document("https://kb/mail", "Mail"),
    Document("printer", "打印机（三楼）"),
    Document("copy-1", "Copy", url="https://kb/view?page=1"),
    Document("copy-2", "Other copy", url="https://kb/view?page=1"),
]


@pytest.mark.parametrize(
    ("row", "meant"),
    [
        ({"doc_id": "007", "title": "Mail"}, "007"),
        ({"doc_id": "7"}, None),
        ({"doc_id": "deleted", "title": "VPN setup"}, None),
        ({"doc_id": "renumbered", "url": "https://kb/vpn"}, "007"),
        ({"doc_id": "https://kb/vpn"}, "007"),
        ({"url": "https://kb/mail"}, "https://kb/mail"),
        ({"url": "http://kb/vpn/?utm_source=search#step-2"}, "007"),
        ({"url": "https://kb/faq#two"}, "faq-2"),
        ({"url": "https://kb/faq"}, None),
        ({"url": "https://kb/view?page=1"}, None),
        ({"url": "https://kb/view?page=1", "title": "Other copy"}, "copy-2"),
        ({"url": "https://kb/elsewhere", "title": "VPN setup"}, None),
        ({"url": "https://kb/printer", "title": "打印机(三楼)"}, "printer"),
        ({"title": "vpn  SETUP"}, "007"),
        ({"title": "FAQ"}, None),
        ({}, None),
    ],
)
def test_which_document_a_row_means(row, meant):
    rows = pl.LazyFrame([dict.fromkeys(REFERENCES) | row], schema=dict.fromkeys(REFERENCES, pl.String))
    index = resolve(rows, DOCUMENTS).collect()["document"].item()
    assert (None if index is None else DOCUMENTS[index].id) == meant
    assert resolve(rows, []).collect()["document"].to_list() == [None]
