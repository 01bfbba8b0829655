"""Whether a ranking works: on held-out searches, on judgments, in the paper's experiments, and side by side."""
