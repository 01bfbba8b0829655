"""Settings, text analysis, documents, the click log and the search engines."""
