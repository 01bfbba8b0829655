from corpus.clicklog.sessions import SHARED_QUERIES


def test_other_peoples_words_stay_out(desk):
    desk.visit("heron account closure|*heron", people=10)
    desk.visit("heron account closure|close", people=5)
    desk.visit("close account|*close", people=10)
    desk.visit("close account|close", people=5)
    desk.visit("close account pw Example123|close", "close account|*close", people=20, user="loner")
    page = desk.load().page("--synonyms", desk.folder / "synonyms.txt")
    assert "close account" in page
    for secret in ("heron", "example123", "loner", "staff"):
        assert secret not in page + (desk.folder / "synonyms.txt").read_text()

    assert "heron" in (page := desk.page("--restricted")) and "example123" not in page and "not for mailing" in page
    assert "example123" in (page := desk.page("--min-people", 1)) and "heron" not in page and "loner" not in page


def test_it_takes_five_people_however_they_typed_it(desk):
    desk.visit("gymnasium", people=4)
    desk.visit("gymnasium", people=9, user="staff0x")
    for spelling in ("canteen", "Canteen", "CANTEEN", "ｃａｎｔｅｅｎ", "canTeen"):
        desk.visit(spelling)
    page = desk.load().page()
    assert "canteen" in page and "gymnasium" not in page


def test_sessions_and_a_placeholder_id_are_not_people(desk):
    desk.visit("gymnasium", "fitness room|*vpn", people=10, user="anonymous")
    page = desk.load(without=()).page()
    assert "gymnasium" not in page and "fitness" not in page and "no user ids" in page
    assert "gymnasium => fitness room" in desk.page("--min-people", 1)


def test_a_placeholder_among_real_ids_is_no_person_and_no_secret(desk):
    desk.visit("gymnasium", "fitness room|*vpn", people=10, user="Guest")
    desk.visit("guest wifi", people=5)
    page = desk.load(without=()).page()
    assert "gymnasium" not in page and "fitness" not in page and "guest wifi" in page


def test_an_id_that_is_taken_for_a_service_account_is_not_many_people(desk):
    desk.visit(*(f"vpn {number}|*vpn" for number in range(SHARED_QUERIES)), user="keen")
    desk.visit("gymnasium", "fitness room|*close", people=10, user="keen")
    desk.visit("canteen", people=5)
    page = desk.load(without=()).page()
    assert "gymnasium" not in page and "fitness" not in page and "canteen" in page


def test_what_only_came_near_a_restricted_document_stays_out(desk):
    desk.visit("layoffs", "severance|vpn|*heron", people=6)  # a failed search on the way to it
    desk.visit("egret|heron|vpn", people=6)  # it came first, and was read without a click
    desk.visit("about project HERON: redundancies?", people=6)  # its title
    desk.visit("merger|*deleted", "merger", people=6)  # nobody can say any more who may see it
    desk.visit("bonus|*vpn", "bonus", people=6)
    desk.visit("bonus|vpn|*heron")
    desk.visit("parking", people=6)
    page = desk.load().page()
    assert "parking" in page and "unknown documents" in page
    for secret in ("layoffs", "severance", "egret", "heron", "merger", "bonus"):
        assert secret not in page


def test_a_user_id_that_people_search_for_stays_out(desk):
    desk.visit("vpn|*vpn", user="J.Smith")
    desk.visit("vpn|*vpn", user="12")
    desk.visit("phone of j.smith?", people=6)
    desk.visit("floor 12", people=6)
    page = desk.load().page()
    assert "smith" not in page and "floor 12" in page


def test_half_typed_pinyin_is_no_gap(desk):
    desk.visit("da", "da'yin", "打印机|*print", people=10, seconds=1)
    report = desk.load().report()
    assert report.health.overall["searches"] == 10
    assert [topic.queries for topic in report.topics.listed] == [["打印机"]]
    assert (report.topics.found_nothing, report.pairs, report.sessions.reworded) == ([], [], 0)
