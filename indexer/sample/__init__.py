"""A small help desk to try Clickrank on: made-up articles, and a simulated log of searches for them."""

# BM25 puts pages about locked screens and files first, but the people who type this want their account back.
DEMO_QUERY = "locked out"
DEMO_ANSWER = "unlock-account"
