from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA

from corpus.text import Analyzer
from corpus.text.normalize import normalize
from indexer.insights.health import Health
from indexer.insights.scale import Level, is_surface, project
from indexer.insights.space import Space
from indexer.insights.words import read_words, spell
from models.arrays import unit


def words(text):
    return read_words(Analyzer(), normalize(text))


def test_health_counts_searches_not_rows(desk):
    desk.visit("vpn|close|*vpn|*print", people=3)
    desk.visit("vpn|*vpn")
    desk.visit("打印|print|vpn", people=2)
    desk.visit("old page|deleted", people=2)
    desk.visit("年假", people=2)
    health = desk.load().report().health
    figures = [health.overall[name] for name in ("searches", "empty", "unclicked", "position")]
    assert figures == pytest.approx([10, 0.2, 0.4, 1.75])
    assert [(row["name"], row["searches"], row["empty"]) for row in health.languages.rows] == [
        ("English", 6, 0),
        ("Chinese", 4, 0.5),
    ]
    assert health.positions[:3] == [0.25, 0.75, 0] and health.rankers is None


def test_a_rollout_is_split_by_ranker(desk):
    searches = pl.DataFrame({"ranker": ["bm25", "best:1"] * 20 + [None], "clicked": [False, True] * 20 + [True]})
    searches = searches.with_columns(
        language=pl.lit("English"), empty=False, position=1, timestamp=pl.datetime(2026, 3, 2, time_zone="UTC")
    )
    rankers = (health := Health.of(searches)).rankers
    assert {row["name"]: row["clicked"] for row in rankers.rows} == {"bm25": 0, "best:1": 1, "not Clickrank": 1}
    assert "bm25, 2 Mar: 100%" in rankers.charts["Had results, got no click"]
    desk.visit("vpn|vpn")
    assert "best:1</td>" in replace(desk.load().report(), health=health).html()


def test_topics_are_ranked_by_failures_and_say_what_to_do(desk):
    desk.visit("parking permit", people=9)
    desk.visit("parking permit cost|vpn", people=5)
    desk.visit("work from home|close", "远程办公|*vpn", people=6)
    desk.visit("closing account|close", people=5)
    desk.visit("printer|*print", people=30)
    report = desk.load().report()
    parking, remote, closing = report.topics.listed
    assert (parking.words, parking.failed, parking.empty) == (["parking", "permit", "cost"], 14, 9)
    assert (remote.queries, remote.article) == (["work from home", "远程办公"], "Connect to the VPN")
    assert (parking.article, closing.article, report.nearest) == (None, None, [None, None, "Closing an account"])
    assert report.topics.found_nothing == [("parking permit", 9)]


def test_sessions_get_levels_and_shapes(desk):
    desk.visit("printer ofline", "printer offline", "printer offline", "printer offline again|*print", people=5)
    desk.visit("printer offline|*print", "vpn|*vpn", "holiday", people=3)
    desk.visit("printer offline|*print", "vpn|*vpn", "printer offline again", people=2)
    desk.visit("ooo", "out of office|*close", people=8)  # no word in common, but one topic
    desk.visit("vpn", "holiday", seconds=3600)
    sessions = desk.load().report().sessions
    assert (sessions.count, sessions.reworded) == (20, 18)
    assert {shape: each.count for shape, each in sessions.shapes.items()} == {
        "focused": 5,
        "scanning": 3,
        "returning": 2,
    }
    assert [sessions.levels[level].count for level in Level] == [10, 8, 5, 5]
    assert sessions.shapes["scanning"].examples[0].queries == ["printer offline", "vpn", None]


@pytest.mark.parametrize(
    ("before", "after", "surface"),
    [
        ("pasword reset", "password reset", True),
        ("reset the passwords", '"password reset"', True),
        ("wi-fi log in", "wifi login", True),
        ("软件安装", "安装软件", True),
        ("office 2016", "office 2019", False),
        ("install vpn", "install vpn client", False),
        ("mac vpn", "win vpn", False),
        ("打印机脱机", "打印机联机", False),
    ],
)
def test_surface_corrections(before, after, surface):
    assert is_surface(words(before), words(after)) is surface


def test_words_spell_their_query_again():
    assert spell(words("How to 修改我的 Wi-Fi 密码?")) == "how to 修改我的 wi-fi 密码"


def test_a_trajectory_is_the_principal_components():
    vectors = unit(np.random.default_rng(0).normal(size=(5, 20))).astype(float)
    assert np.abs(project(vectors @ vectors.T)) == pytest.approx(np.abs(PCA(2).fit_transform(vectors)))


def test_a_translation_is_not_penalised_for_its_spelling():
    meanings = np.array([[1, 0], [1, 0], [0, 1]], np.float32)
    assert Space(["printer", "打印机", "holiday"], meanings).similarities(np.arange(3))[0] == pytest.approx([1, 1, 0])


def test_mined_pairs_work_in_the_dictionary(desk):
    desk.visit("reset my passcode", "reset my password|*close", people=5)
    desk.visit("pritner", "printer|*print", people=5)
    for english, chinese in (("offline", "脱机"), ("driver", "驱动"), ("paper", "纸张")):
        desk.visit(f"printer {english}", f"打印机{chinese}|*print", people=2)
    desk.visit("gym", "vpn", people=9)  # it led nowhere
    desk.visit("holiday|*close", "tunnel|*vpn", people=9)  # two needs
    desk.visit("notebook", "laptop|*vpn", people=4)
    ours, theirs = desk.folder / "ours.txt", desk.folder / "theirs.txt"
    desk.load().page("--synonyms", ours, "--elasticsearch-synonyms", theirs)

    assert {(pair.typed, pair.kind) for pair in desk.report().pairs} == {
        ("打印机", "translation"),
        ("pritner", "typo"),
        ("passcode", "synonym"),
    }
    lines = ["打印机, printer", "pritner => pritner, printer", "passcode => passcode, password"]
    assert theirs.read_text(encoding="utf-8").splitlines()[1:] == lines
    analyzer = Analyzer(ours)
    assert "打印机" in analyzer.analyze_query("printers").terms
    assert analyzer.analyze_query("passcode").terms == ["passcod", "password"]
    assert analyzer.analyze_query("password").terms == ["password"]
