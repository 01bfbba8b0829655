import json
import re

import polars as pl
import pytest

from indexer.cli import main
from indexer.sample import DEMO_ANSWER, DEMO_QUERY
from indexer.sample.catalogue import read_articles
from indexer.sample.simulation import CLICK_ANSWER, POSITION_BIAS, simulate


@pytest.fixture(scope="module")
def documents(sample):
    return [json.loads(line) for line in (sample / "docs.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture(scope="module")
def log(sample):
    return pl.read_csv(sample / "clicks.csv", try_parse_dates=True)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_articles_are_distinct_bilingual_and_partly_restricted(documents):
    assert len(documents) >= 150
    for field in ("id", "title", "body", "url", "category"):
        assert all(document[field] for document in documents)
    assert len({document["id"] for document in documents}) == len(documents)
    assert {document["language"] for document in documents} == {"en", "zh", "mixed"}
    assert 3 <= sum("acl" in document for document in documents) <= 10


def test_every_address_is_an_example(sample):
    hosts = re.findall(r"[a-z0-9-]+\.(?:com|net|org|cn|io)\b", (sample / "docs.jsonl").read_text(encoding="utf-8"))
    assert set(hosts) == {"example.com"}


def test_the_readme_says_what_the_data_is(sample):
    readme = (sample / "README.txt").read_text()
    assert "does not exist" in readme
    assert "simulated" in readme


def test_the_log_is_pages_of_known_articles_in_order_of_time(log, documents):
    assert log.columns == ["timestamp", "user_id", "search_id", "query", "doc_id", "position", "clicked"]
    assert log["timestamp"].is_sorted()
    assert set(log["doc_id"].drop_nulls()) <= {document["id"] for document in documents}
    pages = log.drop_nulls("doc_id").group_by("search_id").agg("position", "doc_id")
    assert len(pages) > 3000
    assert all(positions == list(range(1, len(set(ids)) + 1)) for _, positions, ids in pages.iter_rows())
    assert log["position"].max() == 10


def test_the_log_has_failures_reformulations_and_neglected_articles(log, documents):
    searches = log.group_by("search_id", maintain_order=True).agg(
        pl.first("timestamp", "user_id", "query"), pl.max("clicked"), found=pl.col("doc_id").count()
    )
    assert 0.02 < (searches["found"] == 0).mean() < 0.2
    retries = searches.filter(
        (pl.col("timestamp").diff().dt.total_seconds() < 60).over("user_id"),
        (pl.col("query") != pl.col("query").shift()).over("user_id"),
        (pl.col("clicked").diff() == 1).over("user_id"),
    )
    assert len(retries) > 200
    clicks = log.filter(clicked=1)["doc_id"].value_counts(sort=True)["count"]
    assert len(clicks) < len(documents)
    assert clicks[0] > 5 * clicks.median()


def test_only_a_few_users_are_shown_restricted_articles(log, documents):
    restricted = [document["id"] for document in documents if "acl" in document]
    assert 0 < log.filter(pl.col("doc_id").is_in(restricted))["user_id"].n_unique() < 0.3 * log["user_id"].n_unique()


def test_clicks_know_better_than_bm25_on_the_demo_query(log):
    rows = log.filter(query=DEMO_QUERY)
    assert rows.filter(doc_id=DEMO_ANSWER)["position"].min() > 3
    assert rows.filter(clicked=1, doc_id=DEMO_ANSWER).height > rows["clicked"].sum() / 2


@pytest.mark.parametrize("position", [1, 5])
def test_an_answer_is_clicked_as_often_as_its_position_is_read(position):
    articles = [article._replace(asks=[article.document.id]) for article in read_articles()]
    answers = {article.document.id: article.document for article in articles}
    filler = [articles[0].document] * (position - 1)
    searches = simulate(articles, lambda query, groups: [*filler, answers[query]] if query in answers else [])
    clicks = [search.query in search.clicked for search in searches if search.shown]
    assert sum(clicks) / len(clicks) == pytest.approx(CLICK_ANSWER * position**-POSITION_BIAS, abs=0.03)


def test_it_is_the_same_every_time_and_leaves_the_rest_alone(sample, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    assert main(["sample", "."]) == main(["sample", "."]) == 0
    assert contents(tmp_path) == contents(sample) | {"notes.txt": b"mine"}


@pytest.mark.parametrize("name", ["docs.jsonl", "clicks.csv", "README.txt"])
def test_it_writes_nothing_rather_than_replace_a_file(tmp_path, capsys, name):
    (tmp_path / name).write_bytes(b"mine")
    assert main(["sample", str(tmp_path)]) == 1
    assert f"{name} exists" in capsys.readouterr().err
    assert contents(tmp_path) == {name: b"mine"}


def test_a_file_is_no_folder(tmp_path, capsys):
    (tmp_path / "taken").touch()
    assert main(["sample", str(tmp_path / "taken")]) == 1
    assert "is a file" in capsys.readouterr().err
