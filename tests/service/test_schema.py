import subprocess

from tests.service.serving import ADMIN, KEYS, PROGRAMS, Server

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_schemathesis_finds_no_5xx_and_no_answer_that_departs_from_the_schema(two_bundles, tmp_path):
    with Server(data=two_bundles, **KEYS) as server:
        command = [PROGRAMS / "schemathesis", "run", f"{server.url}/openapi.json", "--checks", CHECKS, "--seed", "1"]
        command += ["--header", f"authorization: {ADMIN['authorization']}", "--max-examples", "30"]
        command += ["--phases", "examples,coverage,fuzzing"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        for route in ("/search", "/rerank", "/documents"):
            assert server.metric("requests_total", route=route, status="200") >= 10
        assert server.metric("degraded_rankings_total") == 0
