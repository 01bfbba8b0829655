"""The tantivy index's fields, and one commit to it."""

from collections.abc import Iterable
from pathlib import Path

import tantivy

from corpus.engines.records import Change

WRITER_HEAP_BYTES = 256 << 20


def _build_schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("key", tokenizer_name="raw", index_option="basic")
    builder.add_integer_field("version", indexed=True, fast=True)
    builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("tags", tokenizer_name="raw", index_option="basic")
    builder.add_bytes_field("source", stored=True)
    return builder.build()


SCHEMA = _build_schema()


def commit(folder: Path, changes: Iterable[Change]) -> None:
    """Apply all of the changes or, if anything fails, none."""
    # One thread keeps documents in the order given, which is what breaks ties between equal scores.
    writer = tantivy.Index(SCHEMA, str(folder)).writer(WRITER_HEAP_BYTES, num_threads=1)
    try:
        for key, record in changes:
            writer.delete_documents_by_term("key", key)
            if record:
                entry = tantivy.Document()
                entry.add_text("key", key)
                entry.add_integer("version", record["version"])
                entry.add_text("terms", record["terms"])
                for tag in record["tags"]:
                    entry.add_text("tags", tag)
                entry.add_bytes("source", record["source"].encode())
                writer.add_document(entry)
        writer.commit()
    finally:
        writer.wait_merging_threads()
