"""What `indexer queries` does: pre-train on the query graph, fine-tune on labels, and list related queries."""
