import shutil
from contextlib import closing

import pytest

from corpus.engines import open_engine
from corpus.settings import Settings
from corpus.text import Analyzer
from ranking.search import Searcher
from ranking.store import BundleStore


@pytest.fixture(scope="module")
def searcher(trained_data, tmp_path_factory):
    """On this module's own copy of the trained sample."""
    data = shutil.copytree(trained_data, tmp_path_factory.mktemp("ranking") / "data")
    analyzer, store = Analyzer(), BundleStore(data)
    with closing(open_engine(Settings(data=data), analyzer)) as engine:
        yield Searcher(engine, analyzer, store.load(store.current(), analyzer))
