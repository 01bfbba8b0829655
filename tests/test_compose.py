"""The Compose file, with no Docker engine: Compose validates it, and its commands run here against OpenSearch."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from corpus.documents import Document
from indexer.sample import DEMO_ANSWER, DEMO_QUERY
from tests.opensearch import PREFIX, free_port

ROOT = Path(__file__).parent.parent
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


@pytest.fixture
def read_services(require):
    program = shutil.which("docker-compose", path=os.pathsep.join([str(PREFIX / "bin"), PATH]))
    require(program, "no docker-compose; `make opensearch` installs it")

    def read(**variables):
        command = [program, "--env-file", os.devnull, "config", "--format", "json"]
        output = subprocess.check_output(command, cwd=ROOT, env=os.environ | variables, text=True)
        return json.loads(output.replace("$$", "$"))["services"]

    return read


class Stack:
    """Runs the containers' commands, with their addresses and their volume turned into ones on this machine."""

    def __init__(self, settings, scratch):
        self.port = free_port()
        self._index = settings.index
        self._local = {
            "http://elasticsearch:9200": settings.engine,
            "http://localhost:9200": settings.engine,
            "127.0.0.1:8000": f"127.0.0.1:{self.port}",
        }
        self._data = settings.data
        # The service's image lacks the `train` extra, so here those packages fail to import.
        self._without_training = scratch / "without-training"
        self._without_training.mkdir()
        for name in ("torch", "gensim", "transformers", "onnx"):
            (self._without_training / f"{name}.py").write_text(f"raise ModuleNotFoundError('{name}')")

    def start(self, service, command=None, **options):
        given = {name: self._localise(value) for name, value in service["environment"].items() if value is not None}
        local = {"PATH": PATH, "CLICKRANK_INDEX": self._index, "CLICKRANK_PORT": str(self.port), "no_proxy": "*"}
        for volume in service["volumes"]:
            if volume["target"] == given.get("CLICKRANK_DATA"):
                local["CLICKRANK_DATA"] = str(self._data)
        if service.get("build", {}).get("target") == "service":
            local["PYTHONPATH"] = str(self._without_training)
        command = [self._localise(part) for part in command or service["command"]]
        return subprocess.Popen(command, cwd=ROOT, env=os.environ | given | local, **options)

    def run(self, service, *command):
        with self.start(service, command, stdout=subprocess.PIPE) as process:
            output = process.stdout.read()
        assert process.returncode == 0
        return output

    def status(self, services):
        return json.loads(self.run(services["indexer"], "indexer", "status", "--json"))

    def is_healthy(self, service):
        return self.start(service, service["healthcheck"]["test"][1:], stderr=subprocess.DEVNULL).wait() == 0

    @contextmanager
    def serving(self, service):
        process = self.start(service)
        try:
            deadline = time.monotonic() + 180
            while not self.is_healthy(service):
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.3)
            # A server that listens beyond loopback is called by other names, as one container calls another.
            url = f"http://127.0.0.1:{self.port}"
            with httpx.Client(base_url=url, headers={"host": "service:8000"}, timeout=30, trust_env=False) as client:
                yield client
        finally:
            process.terminate()
            process.wait()

    def _localise(self, text):
        for address, local in self._local.items():
            text = text.replace(address, local)
        return text


@pytest.fixture
def stack(cluster_settings, tmp_path):
    return Stack(cluster_settings, tmp_path)


def test_it_is_valid_and_published_on_loopback_alone(read_services):
    services = read_services()
    ports = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())]
    assert ports == [("service", "127.0.0.1")]
    for name in ("indexer", "service"):
        assert f" AS {services[name]['build']['target']}\n" in (ROOT / "Dockerfile").read_text()


def test_up_trains_on_the_sample_and_serves_it(read_services, stack, tmp_path):
    services = read_services(CLICKRANK_ENCODER="none")
    assert stack.is_healthy(services["elasticsearch"])
    assert not stack.is_healthy(services["service"])

    cut_short = read_services(CLICKRANK_ENCODER=str(tmp_path))["indexer"]  # a folder with no encoder in it
    assert stack.start(cut_short).wait() != 0
    loaded = stack.status(services)
    assert (loaded["documents"] > 100, loaded["clicks"] > 100, loaded["model"]) == (True, True, None)

    stack.run(services["indexer"])
    trained = stack.status(services)
    assert (trained["documents"], trained["clicks"]) == (loaded["documents"], loaded["clicks"])
    assert trained["model"]
    stack.run(services["indexer"])
    assert stack.status(services) == trained

    with stack.serving(services["service"]) as client:
        answer = client.get("/search", params={"q": DEMO_QUERY}).json()
        assert (answer["model"], answer["degraded"]) == (trained["model"], False)
        assert answer["results"][0]["id"] == DEMO_ANSWER


@pytest.mark.parametrize("settings", ["cluster"], indirect=True)
def test_own_data_gets_no_sample_and_keys_are_required_once_set(read_services, stack, engine):
    engine.write([Document("mine", "Our VPN")])
    services = read_services(CLICKRANK_ENCODER="none", CLICKRANK_API_KEY="search", CLICKRANK_ADMIN_KEY="admin")
    stack.run(services["indexer"])
    assert engine.count() == 1

    with stack.serving(services["service"]) as client:
        assert client.get("/search?q=vpn").status_code == 401
        assert client.get("/search?q=vpn", headers={"authorization": "Bearer search"}).json()["results"]
        assert client.delete("/documents/mine", headers={"authorization": "Bearer admin"}).is_success
