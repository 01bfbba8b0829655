"""The default engine: a tantivy index in the data folder."""
