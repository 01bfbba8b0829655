"""The candidate lists that the experiments share, with their features computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from corpus.errors import ClickrankError
from features.clsm import ClsmCosine
from features.texts import Query
from features.view import View
from indexer.evaluation.cases import Case
from indexer.training.examples import Example, fit_groups, make_examples
from indexer.training.history import History
from indexer.training.release import say
from indexer.training.run import MIN_QUERIES, MIN_VOTES, can_learn_from, cross_fit
from models.click_model import weigh_clicks
from models.clsm import ClsmShape
from models.searches import Log
from ranking.featurizer import Fitted


@dataclass(frozen=True)
class Lists:
    clicked: list[Example]  # cross-fitted as in training; a query may have one from each period
    judged: list[Example] | None  # with features fitted on the whole log; `query` is an index into the cases


def make_lists(
    history: History, cases: Sequence[Case] | None, groups: Sequence[str], shapes: dict[str, ClsmShape]
) -> Lists:
    """Each of `shapes` adds a CLSM, as a further group of that name."""
    if not can_learn_from(history.log):
        raise ClickrankError(f"the log is too small: this needs {MIN_VOTES} clicks, on {MIN_QUERIES} different queries")

    def fit(log: Log) -> Fitted:
        fitted = fit_groups(history, log, groups)
        view = View(history.material, weigh_clicks(log)) if shapes else None
        variants = {name: ClsmCosine.fit(view, shape) for name, shape in shapes.items() if view}
        return replace(fitted, groups=fitted.groups | variants)

    clicked = cross_fit(history, history.log, fit, say)
    if cases is None:
        return Lists(clicked, None)
    say(f"Fitting features on the whole log, and computing them for {len(cases):,} judged queries")
    return Lists(clicked, _judged(history, fit(history.log), cases))


def _judged(history: History, fitted: Fitted, cases: Sequence[Case]) -> list[Example]:
    queries = [Query(history.analyzer.analyze_query(case.query), history.lexicon) for case in cases]
    asked = replace(history, material=replace(history.material, queries=queries))
    no_clicks = weigh_clicks(replace(history.log.restrict(~history.log.included), queries=len(cases)))
    examples = make_examples(asked, fitted, no_clicks, np.arange(len(cases), dtype=np.int32))
    ids = history.material.documents.ids
    return [
        replace(
            example,
            gains=np.array([case.grades.get(ids[row], 0) for row in example.documents], np.float32),
            all_gains=np.array(list(case.grades.values()), np.float32),
        )
        for case, example in zip(cases, examples, strict=True)
    ]
