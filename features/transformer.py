"""Meaning by the transformer itself, which costs a few milliseconds a query. Clicks tune what is added to it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from features.group import Reading, score
from features.semantic import Embedded, SemanticGroup, bags, identity_tokens, is_language, word_tokens
from features.texts import Query, Texts
from features.view import Material, View
from models.arrays import Floats, Rows, unit
from models.dense import VectorIndex, quantize
from models.encoder import TRANSFORMER_TOKENS, Tokenizer, Transformer
from models.lookup import Lookup
from models.sparse import Sparse
from models.token_table import TokenTable
from models.votes import Votes


@dataclass(frozen=True, eq=False)
class TransformerVectors(SemanticGroup):
    columns = (score("transformer_cosine"), score("transformer_votes"), score("transformer_nearest_query"))

    tokenizer: Tokenizer
    transformer: Transformer
    corrections: TokenTable

    @classmethod
    def fit(cls, view: View) -> Self:
        from models.training.token_table import Tower, tune_table

        material, evidence = view.material, view.evidence
        assert material.encoder
        query_states, document_states = material.once(_states)
        query_bags, document_bags = material.once(_bags)
        nothing = TokenTable.of(Lookup.of(np.empty(0, np.uint32)), document_states[:0])
        corrections = tune_table(
            nothing, Tower(query_bags, query_states), Tower(document_bags, document_states), evidence
        )
        vectors = quantize(document_states + corrections.embed_each(document_bags))
        asked = evidence.clicked_queries()
        return cls(
            Embedded(vectors, material.documents.rows),
            VectorIndex.of(vectors),
            VectorIndex.of(quantize(query_states[asked] + corrections.embed_each(query_bags.take(asked)))),
            Votes.of(evidence),
            material.encoder.tokenizer,
            material.encoder.transformer,
            corrections,
        )

    def describe(self, documents: Texts) -> Embedded:
        states = np.stack([self.transformer.embed(tokens) for tokens in _document_tokens(documents, self.tokenizer)])
        return Embedded(quantize(states + self.corrections.embed_each(_document_bags(documents))), documents.rows)

    def read(self, query: Query) -> Reading[Embedded]:
        tokens = self.tokenizer.tokenize(query.text)
        state = self.transformer.embed(tokens) if query.embedding is None else query.embedding
        vector = unit(state + self.corrections.embed(word_tokens(query.words)))
        return self.read_vector(vector, propose=is_language(query, len(tokens)))


def tokens_to_embed(material: Material) -> list[Rows]:
    """The queries', then the documents'."""
    assert material.encoder
    tokenizer = material.encoder.tokenizer
    queries = [tokenizer.tokenize(query.text)[:TRANSFORMER_TOKENS] for query in material.queries]
    return queries + _document_tokens(material.documents, tokenizer)


def _document_tokens(documents: Texts, tokenizer: Tokenizer) -> list[Rows]:
    texts = zip(documents.titles, documents.bodies, strict=True)
    return [tokenizer.tokenize(f"{title.text} {body.text[:300]}")[:TRANSFORMER_TOKENS] for title, body in texts]


def _states(material: Material) -> tuple[Floats, Floats]:
    from models.training.embedding import embed_remembering

    assert material.encoder
    states = unit(embed_remembering(material.encoder.transformer, material.once(tokens_to_embed), material.memo))
    for query, state in zip(material.queries, states, strict=False):
        query.embedding = state
    return states[: len(material.queries)], states[len(material.queries) :]


def _bags(material: Material) -> tuple[Sparse, Sparse]:
    return bags(([word_tokens(query.words) for query in material.queries], 1)), _document_bags(material.documents)


def _document_bags(documents: Texts) -> Sparse:
    titles = [documents.title_words[row] for row in range(len(documents.ids))]
    return bags((titles, 1), (identity_tokens(documents), 1))
