"""A real `clickrank serve` process on a free loopback port, and load to put on it."""

import json
import os
import signal
import ssl
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event
from urllib.parse import quote

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from corpus.engines import open_engine
from corpus.text import Analyzer

PROGRAMS = Path(sys.executable).parent
TLS = ssl.create_default_context()  # each client would otherwise take a tenth of a second to make its own
KEYS = {"api_key": "back-end-key", "admin_key": "administrator-key"}
NOBODY, ADMIN = {"authorization": ""}, {"authorization": f"Bearer {KEYS['admin_key']}"}


def environment(settings):
    return os.environ | {f"CLICKRANK_{name.upper()}": str(value) for name, value in settings.items()}


def indexer(*arguments, **settings):
    done = subprocess.run([PROGRAMS / "indexer", *arguments], env=environment(settings), capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def place_of(settings):
    """The server settings for the same folder and index."""
    return settings.model_dump(include={"data", "engine", "index", "engine_timeout"}, exclude_none=True)


def fill(settings, documents):
    open_engine(settings, Analyzer()).write(documents)


def eventually(check, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


class Server:
    def __init__(self, **settings):
        self.settings = {"port": 0, **settings}
        self.data = settings["data"]

    def __enter__(self):
        self._log = tempfile.NamedTemporaryFile("a")
        command = [PROGRAMS / "clickrank", "serve"]
        self.process = subprocess.Popen(command, env=environment(self.settings), stderr=self._log, process_group=0)
        try:
            workers = self.settings.get("workers", 1)
            eventually(lambda: len(self.events("listening")) >= workers or self.process.poll() is not None, 180)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.kill()
            raise
        self.url = self.events("listening")[0]["url"]
        self.port = self.settings["port"] = int(self.url.rpartition(":")[2])  # it comes back at the same address
        self.http = self.connect()
        return self

    def __exit__(self, *_):
        self.kill()
        self.http.close()
        self._log.close()

    def connect(self):
        key = self.settings.get("api_key")
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=TLS)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def events(self, name):
        return [json.loads(line) for line in self.log.split("\n")[:-1] if f'"event":"{name}"' in line]

    def workers(self):
        children = psutil.Process(self.process.pid).children()
        return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]

    def search(self, q, headers=None, **parameters):
        response = self.http.get("/search", params={"q": q, **parameters}, headers=headers)
        assert response.status_code == 200, response.text
        return response.json()

    def ids(self, q, headers=None, **parameters):
        return [hit["id"] for hit in self.search(q, headers, **parameters)["results"]]

    def wait_for(self, check):
        eventually(lambda: check(self.search("vpn", log=False)))

    def click(self, search_id, doc_id):
        return self.http.post("/feedback", json={"search_id": search_id, "doc_id": doc_id})

    def put(self, doc_id, headers=ADMIN, **content):
        return self.http.put(f"/documents/{quote(doc_id, safe='')}", json=content, headers=headers)

    def delete(self, doc_id):
        return self.http.delete(f"/documents/{quote(doc_id, safe='')}", headers=ADMIN)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http.get("/metrics").text)
        samples = [sample for family in families for sample in family.samples if sample.name == f"clickrank_{name}"]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def load(server, visit, users=4):
    """Each user calls `visit(http)` again and again. Yields what it returned, with None for a broken connection."""
    outcomes, stop = [], Event()

    def browse(http):
        with http:
            while not stop.is_set():
                try:
                    outcomes.append(visit(http))
                except httpx.TransportError:
                    outcomes.append(None)
                    time.sleep(0.02)

    with ThreadPoolExecutor(users) as pool:
        running = [pool.submit(browse, server.connect()) for _ in range(users)]
        try:
            yield outcomes
        finally:
            stop.set()
            for each in running:
                each.result()


def more(outcomes, count, wanted=bool):
    """Wait until the load has had this many more such outcomes."""
    start = len(outcomes)
    eventually(lambda: sum(map(bool, map(wanted, outcomes[start:]))) >= count)
