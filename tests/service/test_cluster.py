import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import httpx
import pytest

from corpus.clicklog.traffic import scan_traffic
from corpus.documents import Document
from tests.service.serving import KEYS, Server, eventually, fill, load, more, place_of


def test_two_replicas_rank_alike_share_feedback_and_ride_out_an_outage(cluster_settings, opensearch, sample_in):
    place = sample_in(place_of(cluster_settings))
    with Server(**place, **KEYS) as first, Server(**place, **KEYS) as second:
        queries = ["reset password", "vpn", "打印机", "邮箱满了", "outlok"]
        for query in queries:
            one, other = first.search(query), second.search(query)
            assert one["model"] is not None
            assert (one["model"], one["results"]) == (other["model"], other["results"])
            assert second.click(one["search_id"], one["results"][0]["id"]).is_success
        assert scan_traffic(first.data).filter("clicked").collect()["query"].to_list() == queries

        first.put("restricted", title="VPN", body="vpn vpn", acl=["hr"]).raise_for_status()
        eventually(lambda: "restricted" in second.ids("vpn", group="hr", size=200), seconds=2)
        expected = tuple(first.ids("vpn"))

        def search(http):
            time.sleep(0.05)  # leaves the cores to the starting cluster
            response = http.get("/search?q=vpn")
            return (
                tuple(hit["id"] for hit in response.json()["results"]) if response.is_success else response.status_code
            )

        with load(first, search) as outcomes:
            more(outcomes, 20, lambda outcome: outcome == expected)
            opensearch.stop()
            more(outcomes, 20, lambda outcome: outcome == 503)
            assert [first.http.get(path).status_code for path in ("/health", "/ready")] == [200, 503]
            assert first.click(one["search_id"], one["results"][0]["id"]).is_success
            with Server(**place) as latecomer:
                opensearch.start()
                more(outcomes, 20, lambda outcome: outcome == expected)
                assert tuple(latecomer.ids("vpn")) == expected
        assert set(outcomes) == {expected, 503}


@pytest.fixture
def proxy(opensearch):
    """Stands in front of the cluster, and has the `fault` that it is given."""
    released = Event()

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            content = self.rfile.read(int(self.headers.get("content-length", 0)))
            if server.fault == "slow":
                released.wait()
                return
            headers = {"content-type": self.headers["content-type"]}
            answer = http.request(self.command, self.path, content=content, headers=headers)
            body = answer.content.replace(b'"failed":0', b'"failed":1') if server.fault == "partial" else answer.content
            self.send_response_only(answer.status_code)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = relay

    with (
        httpx.Client(base_url=opensearch.url, trust_env=False) as http,
        ThreadingHTTPServer(("127.0.0.1", 0), Relay) as server,
    ):
        server.fault = None
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        released.set()
        server.shutdown()


def test_a_slow_or_partly_failed_engine_gives_503_however_many_wait(cluster_settings, proxy):
    fill(cluster_settings, [Document("a", "VPN")])
    place = place_of(cluster_settings) | {"engine": f"http://127.0.0.1:{proxy.server_port}", "engine_timeout": 0.5}
    with Server(**place) as server:
        for fault in ("partial", "slow"):
            proxy.fault = None
            eventually(lambda: server.http.get("/search?q=vpn").json().get("results"))
            proxy.fault = fault
            with load(server, lambda http: http.get("/search?q=vpn").status_code, users=64) as outcomes:
                more(outcomes, 64)
            assert set(outcomes) == {503}
        # Eight threads that each waited out the limit in turn would keep the last of 64 users for four seconds.
        eventually(lambda: server.events("request")[-1]["status"] == 503)
        assert max(line["ms"] for line in server.events("request") if "within" in line.get("cause", "")) < 2000
