"""The models that understand queries, as stored and served: classifier, matcher and related queries."""
