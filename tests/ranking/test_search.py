from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpus.documents import EVERYTHING, Document, Scope
from features.texts import Query, Texts
from indexer.sample import DEMO_ANSWER, DEMO_QUERY
from ranking.ranker import Ranker

RANKERS = ["best", "paper", "bm25"]


def ids(searcher, query, scope=EVERYTHING, **options):
    page = searcher.search(query, scope, **options)
    assert not page.degraded
    return [result.document.id for result in page.results]


def test_clicks_lift_the_answer_that_bm25_buries(searcher):
    assert ids(searcher, DEMO_QUERY, ranker="bm25")[0] != DEMO_ANSWER
    assert ids(searcher, DEMO_QUERY)[0] == DEMO_ANSWER


@pytest.mark.parametrize("query", [">>>", "zxqvjk", "qqqq wwww", "☃"])
def test_what_matches_nothing_finds_nothing(searcher, query):
    assert ids(searcher, query) == []


def test_a_typo_finds_what_bm25_cannot(searcher):
    assert ids(searcher, "pritner", ranker="bm25") == []
    assert "print" in ids(searcher, "pritner")[0]


@settings(max_examples=150)
@given(st.text(max_size=60) | st.lists(st.sampled_from(["vpn", "的", "密码", "c++", "the", "-"])).map(" ".join))
def test_no_query_makes_a_model_fail_or_shows_a_restricted_document(searcher, query):
    for ranker in RANKERS:
        page = searcher.search(query, Scope(), ranker=ranker)
        assert not page.degraded
        assert all(result.document.acl is None for result in page.results)


@pytest.mark.parametrize("ranker", RANKERS)
def test_shares_add_up_to_the_score(searcher, ranker):
    results = searcher.search("reset password", Scope(), ranker=ranker, size=5, explain=True).results
    assert len(results) == 5
    for result in results:
        assert sum(part.share for part in result.explanation) == pytest.approx(result.score, abs=1e-3)


def test_a_failing_model_gives_bm25_and_says_so(searcher, monkeypatch):
    expected = ids(searcher, DEMO_QUERY, ranker="bm25")
    monkeypatch.setattr(Ranker, "score", None)
    page = searcher.search(DEMO_QUERY, EVERYTHING)
    assert (page.degraded, page.model, [result.document.id for result in page.results]) == (True, None, expected)


def test_a_document_newer_than_the_bundle_gets_the_features_it_would_have_had(searcher):
    fitted = searcher.bundle.models.fitted
    documents = sorted(searcher.engine.get([DEMO_ANSWER, *ids(searcher, "打印机 vpn")]).values(), key=lambda d: d.id)
    rows = fitted.catalogue.find_ids([document.id for document in documents])
    texts = Texts(documents, rows, searcher.analyzer)
    query = Query(searcher.analyzer.analyze_query("vpn locked out 打印机"), fitted.lexicon)
    for name, group in fitted.groups.items():
        compute = group.read(query).compute
        described = compute(group.describe(texts), np.arange(len(rows), dtype=np.int32))
        assert described == pytest.approx(compute(group.table, rows), abs=2e-3), name


def test_texts_are_identified_and_every_input_is_scored(searcher):
    answer = searcher.engine.get([DEMO_ANSWER])[DEMO_ANSWER]
    texts = [answer.title, f"{answer.title}\n\n{answer.body}", "unheard of", ""]
    assert searcher.identify(texts) == [DEMO_ANSWER, DEMO_ANSWER, None, None]

    scores = searcher.rerank(DEMO_QUERY, [Document("", "lunch menu"), answer, answer, Document("", "")]).scores
    assert 0 <= scores[0] < scores[1] == scores[2] <= 1
    assert len(scores) == 4


class TestAfterChanges:
    def test_an_edited_document_keeps_its_clicks(self, searcher):
        answer = searcher.engine.get([DEMO_ANSWER])[DEMO_ANSWER]
        searcher.engine.write([replace(answer, body=answer.body + " Updated.")])
        assert ids(searcher, DEMO_QUERY)[0] == DEMO_ANSWER

    def test_a_new_document_is_found_by_the_end_of_a_long_body(self, searcher):
        body = "General notes about the office and its equipment. " * 1000 + "Descale the espresso grinder weekly."
        searcher.engine.write([Document("handbook", "Facilities handbook", body)])
        assert ids(searcher, "descale espresso grinder")[0] == "handbook"

    def test_a_word_of_restricted_documents_alone_finds_nothing_for_others(self, searcher):
        holders = [result.document for result in searcher.search("bitlocker", EVERYTHING, ranker="bm25").results]
        holders += [result.document for result in searcher.search("bitlocker", EVERYTHING, size=5).results]
        searcher.engine.write(replace(document, acl=("it",)) for document in holders)
        assert ids(searcher, "bitlocker", Scope(("it",)))
        assert ids(searcher, "bitlocker", Scope()) == []

    def test_a_proposed_document_obeys_permissions_filters_and_deletion(self, searcher):
        answer = searcher.engine.get([DEMO_ANSWER])[DEMO_ANSWER]
        searcher.engine.write([replace(answer, acl=("hr",))])
        assert DEMO_ANSWER not in ids(searcher, DEMO_QUERY, Scope(), size=200)
        assert DEMO_ANSWER in ids(searcher, DEMO_QUERY, Scope(("hr",)))
        assert ids(searcher, DEMO_QUERY, Scope(("hr",), (("category", "none such"),))) == []
        searcher.engine.write([], [DEMO_ANSWER])
        assert DEMO_ANSWER not in ids(searcher, DEMO_QUERY, size=200)

    @pytest.mark.parametrize("ranker", RANKERS)
    def test_pages_neither_repeat_nor_drop_a_result_past_the_window(self, searcher, ranker):
        searcher.engine.write(Document(f"note-{n}", f"vpn note {n % 7}", "vpn " * (n % 3)) for n in range(150))
        pages = [searcher.search("vpn", EVERYTHING, ranker=ranker, offset=at, size=13) for at in range(0, 299, 13)]
        results = [result for page in pages for result in page.results]
        paged = [result.document.id for result in results]

        assert paged == ids(searcher, "vpn", ranker=ranker, size=1000)
        assert len(set(paged)) == len(paged)
        assert set(paged) >= set(ids(searcher, "vpn", ranker="bm25", size=1000))
        assert [result.score for result in results] == sorted((result.score for result in results), reverse=True)
        assert [page.has_more for page in pages] == [at + 13 < len(paged) for at in range(0, 299, 13)]
