"""The online program: the HTTP API and its console."""
