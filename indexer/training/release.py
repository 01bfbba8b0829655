"""What `indexer train` does around the training itself: check the bundle, store it, and make it current."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from corpus.clicklog.log import ClickLog
from corpus.engines import open_engine
from corpus.errors import ClickrankError
from corpus.locking import exclusive
from corpus.settings import Settings
from corpus.text import Analyzer
from indexer.encoders import open_encoder
from indexer.training.gate import objection
from indexer.training.history import History, read_history
from indexer.training.run import MIN_QUERIES, MIN_VOTES, can_learn_from, train_bundle
from ranking.bundle import Bundle
from ranking.search import Searcher
from ranking.store import BundleStore

WORSE, TOO_SMALL = 3, 4  # exit codes
MEMO = "cache/transformer-v1.npy"
ENGINE_TIMEOUT = 30  # seconds: one slow answer should not end a training


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def opened_history(settings: Settings, memo: Path | None = None) -> Iterator[History]:
    analyzer = Analyzer(settings.dictionary)
    with closing(open_engine(settings, analyzer)) as engine:
        encoder = open_encoder(settings.encoder) if engine.count() else None
        say("Reading the documents and the log")
        yield read_history(ClickLog(settings.data).scan(), engine, analyzer, encoder, memo)


def train_and_release(settings: Settings, force: bool) -> int:
    with exclusive(settings.data):
        if settings.retention_days:
            ClickLog(settings.data).expire(settings.retention_days)
        patient = settings.model_copy(update={"engine_timeout": max(settings.engine_timeout, ENGINE_TIMEOUT)})
        with opened_history(patient, settings.data / MEMO) as history:
            return _train(history, settings, force)


def _train(history: History, settings: Settings, force: bool) -> int:
    store = BundleStore(settings.data)
    if not can_learn_from(history.log):
        print(
            f"The log is too small to learn from: it has {history.log.impressions.clicked.sum():,} clicks on known "
            f"documents, and training needs {MIN_VOTES}, on {MIN_QUERIES} different queries."
        )
        if not history.material.encoder:
            print(f"{store.current() or 'BM25'} stays in place.")
            return TOO_SMALL
        print("Until then, BM25 is blended with the pretrained encoder.")

    trained = train_bundle(history, history.log, say)
    Searcher(history.engine, history.analyzer, trained).warm()
    current = _current(store, history.analyzer)
    worse = trained.manifest.objection = None if force else objection(history, trained, current)
    store.add(trained)
    store.load(trained.id, history.analyzer)
    if held_out := trained.manifest.held_out:
        figures = ", ".join(f"{name} {value:.3f}" for name, value in held_out.ndcg.items())
        print(f"NDCG@10 on {held_out.queries:,} held-out queries: {figures}")

    if worse:
        print(f"Bundle {trained.id} was not made current: {worse}. `indexer models use {trained.id}` overrides this.")
    elif pinned := _pinned(store, history.analyzer):
        print(f"Bundle {trained.id} is stored, but {pinned} is pinned until `indexer models use latest`.")
    else:
        store.use(trained.id)
        print(f"Bundle {trained.id} is now current.")
    store.prune(settings.keep_bundles, current.id if current else None, settings.rollout_baseline)
    return WORSE if worse else 0


def _current(store: BundleStore, analyzer: Analyzer) -> Bundle | None:
    """One that cannot serve is no rival."""
    with suppress(ClickrankError):
        if id := store.current():
            return store.load(id, analyzer)
    return None


def _pinned(store: BundleStore, analyzer: Analyzer) -> str | None:
    """Asked at the last moment, since somebody may have rolled back during the training."""
    pointer = store.pointer() if _current(store, analyzer) else None
    return pointer.id if pointer and pointer.pinned else None
