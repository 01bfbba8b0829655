from dataclasses import replace

import numpy as np
import pytest

from corpus.documents import EVERYTHING
from corpus.settings import Settings
from features import GROUPS
from indexer.training.examples import fit_groups, make_examples
from indexer.training.folds import folds
from indexer.training.release import opened_history
from models.click_model import weigh_clicks
from ranking.search import Searcher
from ranking.store import BundleStore

NAMES = [name for name in GROUPS if name != "transformer"]


@pytest.fixture(scope="module")
def history(trained_data):
    with opened_history(Settings(data=trained_data, encoder="none")) as history:
        yield history


def test_changing_held_out_clicks_changes_the_labels_and_no_feature(history):
    def examples(log, queries):
        fold = next(folds(history, log))
        return list(
            make_examples(history, fit_groups(history, fold.fitting, NAMES), weigh_clicks(fold.labelling), queries)
        )

    log, shown = history.log, history.log.impressions
    held_out = next(folds(history, log)).labelling
    queries = weigh_clicks(held_out).clicked_queries()
    flipped = replace(log, impressions=replace(shown, clicked=shown.clicked ^ held_out.included[shown.search]))

    pairs = list(zip(examples(log, queries), examples(flipped, queries), strict=True))
    assert sum(not np.array_equal(before.gains, after.gains) for before, after in pairs) > 50
    for before, after in pairs:
        assert np.array_equal(before.documents, after.documents)
        assert all(np.array_equal(before.features[name], after.features[name]) for name in NAMES)


def test_folds_hold_out_whole_sessions_queries_and_documents(history):
    searches, everything = history.log.searches, weigh_clicks(history.log)
    for fitting, labelling in folds(history, history.log):
        assert not set(searches.session[fitting.included]) & set(searches.session[labelling.included])
        asked_often = np.flatnonzero(everything.searchers >= 5)
        assert set(asked_often) & set(searches.query[labelling.included]) - set(searches.query[fitting.included])
        assert set(labelling.impressions.document) - set(fitting.impressions.document)


@pytest.mark.parametrize("name", ["best", "paper"])
def test_serving_computes_the_features_that_training_does(history, trained_data, name):
    store = BundleStore(trained_data)
    bundle = store.load(store.current(), history.analyzer)
    searcher, ranker = Searcher(history.engine, history.analyzer, bundle), bundle.models.rankers[name]
    labels = weigh_clicks(history.log)
    examples = make_examples(history, fit_groups(history, history.log, NAMES), labels, labels.clicked_queries()[::25])

    for example in examples:
        chosen, features = example.select(ranker)
        trained = {
            history.documents[row].id: column for row, column in zip(example.documents[chosen], features.T, strict=True)
        }
        page = searcher.search(
            history.material.queries[example.query].text, EVERYTHING, ranker=name, size=len(chosen), explain=True
        )
        assert len(page.results) == len(trained)
        for result in page.results:
            served = {part.feature: part.value for part in result.explanation}
            assert [served[feature] for feature in ranker.features] == pytest.approx(
                trained[result.document.id], abs=1e-5
            )
