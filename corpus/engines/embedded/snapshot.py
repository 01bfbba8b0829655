"""Queries on one unchanging state of the index."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

from tantivy import DocAddress, Index, Occur, Query

from corpus.documents import Document, Scope
from corpus.engines.embedded.schema import SCHEMA
from corpus.engines.protocol import MAX_HITS, Hits
from corpus.engines.records import decode, key_of, query_terms
from corpus.engines.tags import required_tags


class Snapshot:
    def __init__(self, folder: Path | None) -> None:
        index = Index.open(str(folder)) if folder else Index(SCHEMA)
        self._searcher = index.searcher()
        self.count = self._searcher.num_docs

    def search(self, terms: Sequence[str], scope: Scope, limit: int, also: Sequence[str]) -> Hits:
        words = [(Occur.Should, Query.term_query(SCHEMA, "terms", term, "freq")) for term in query_terms(terms)]
        hits = self._top(Query.boolean_query(words), scope, min(limit, MAX_HITS))
        proposed = self._find("key", [key_of(document_id) for document_id in also], scope)
        return Hits(self._versions([hit[1] for hit in hits]), [hit[0] for hit in hits], self._versions(proposed))

    def fetch(self, versions: Sequence[int], scope: Scope) -> dict[int, Document]:
        found = self._find("version", [int(version) for version in versions], scope)
        return dict(zip(self._versions(found), map(self._read, found), strict=True))

    def get(self, keys: Sequence[str]) -> list[Document]:
        return [self._read(address) for address in self._find("key", keys, Scope(ignore_acl=True))]

    def scan(self) -> Iterator[Document]:
        for _, address in self._top(Query.all_query(), Scope(ignore_acl=True), self.count):
            yield self._read(address)

    def _find(self, field: str, values: Sequence[Any], scope: Scope) -> list[DocAddress]:
        return [hit[1] for hit in self._top(Query.term_set_query(SCHEMA, field, values), scope, len(values))]

    def _top(self, query: Query, scope: Scope, limit: int) -> list[tuple[float, DocAddress]]:
        if limit <= 0:
            return []
        if filters := _filters(scope):
            query = Query.boolean_query([(Occur.Must, query), *filters])
        return self._searcher.search(query, limit, count=False).hits

    def _versions(self, addresses: list[DocAddress]) -> list[int]:
        return cast("list[int]", self._searcher.fast_field_values("version", addresses)) if addresses else []

    def _read(self, address: DocAddress) -> Document:
        return decode(self._searcher.doc(address)["source"][0])


@lru_cache(maxsize=1024)
def _filters(scope: Scope) -> list[tuple[Occur, Query]]:
    return [
        (Occur.Must, Query.const_score_query(Query.term_set_query(SCHEMA, "tags", tags), 0))
        for tags in required_tags(scope)
    ]
