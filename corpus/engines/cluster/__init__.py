"""The production engine: Elasticsearch or OpenSearch, in the query language that they share."""
