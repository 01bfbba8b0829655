import pytest

from tests.service.serving import ADMIN, KEYS, Server, eventually


@pytest.mark.parametrize("doc_id", ["1e5", "a/b c", "https://wiki.example/页面?x=1#top%20"])
def test_a_document_comes_changes_and_goes(server, doc_id):
    assert server.put(doc_id, title="Quokka", acl=None).json() == {"id": doc_id, "created": True, "acl": None}
    assert server.ids("quokka") == [doc_id]
    assert server.put(doc_id, title="Wombat", team={"site": "Perth"}).json()["created"] is False
    assert (server.ids("quokka"), server.ids("wombat", filter="team.site:Perth")) == ([], [doc_id])
    assert [server.delete(doc_id).json()["deleted"] for _ in range(2)] == [True, False]
    assert server.ids("wombat") == []


def test_html_in_a_body_is_indexed_as_its_text(server):
    server.put("page", title="Bilby", body="<p>Long <b>ears</b></p><script>x()</script>", acl=None).raise_for_status()
    assert server.search("bilby")["results"][0]["snippet"] == "Long ears"


def test_a_put_that_omits_acl_publishes_nothing(server):
    refused = server.put("plan", title="Numbat")
    assert refused.status_code == 422
    assert "say who may see" in refused.json()["detail"]
    server.put("plan", title="Numbat", acl=["board"]).raise_for_status()
    assert server.put("plan", title="Numbat, revised").json()["acl"] == ["board"]
    assert (server.ids("numbat"), server.ids("revised", group="board")) == ([], ["plan"])
    server.put("plan", title="Numbat", acl=None).raise_for_status()
    assert server.ids("numbat") == ["plan"]


def test_every_worker_sees_a_change_and_an_index_without_permissions_needs_no_acl(tmp_path):
    with Server(data=tmp_path / "not yet made", workers=2, **KEYS) as server:
        fresh_connection = {"connection": "close"}
        assert server.put("first", title="Quokka", groups=["hr"]).status_code == 422
        server.put("first", title="Quokka").raise_for_status()
        eventually(lambda: all(server.ids("quokka", fresh_connection) for _ in range(20)), seconds=2)
        server.delete("first").raise_for_status()
        eventually(lambda: not any(server.ids("quokka", fresh_connection) for _ in range(20)), seconds=2)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"body": "no title"}', "title: Field required"),
        ('{"title": "a", "acl": "hr"}', "acl: Input should be a valid list"),
        ('{"title": "a", "id": "another"}', "differs from the one in the path"),
        ('{"title": "a", "deep": %s}' % ("[" * 16 + "]" * 16), "16 levels"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(server, body, cause):
    response = server.http.put("/documents/bad", content=body, headers=ADMIN)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
