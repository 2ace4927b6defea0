"""Settings, logs, probes, metrics, the drain, and the limits on calls."""

import json
import os
import signal
import subprocess
import threading

import grpc
import pytest

from harness import BIN, Server, wait_until
from probes import MONITOR, get
from tiny_models import binary


def run_with_settings(file, *words, **variables):
    command = [BIN / "opkiln-server", "--settings", file, "token", "create", "ci", "--rights", "read", *words]
    return subprocess.run(command, env={**os.environ, **variables}, capture_output=True, text=True)


def test_flags_win_over_the_environment_and_that_over_the_file(tmp_path):
    file = tmp_path / "opkiln.toml"
    file.write_bytes(
        b'\xef\xbb\xbfdata = "file"\r\ndisk-cap = "2GB"\r\njobs = 3\r\nallow-anonymous = false\r\n'
    )
    variable = {"OPKILN_SERVER_DATA": str(tmp_path / "variable")}
    for used, flags, variables in [
        ("flag", ["--data", tmp_path / "flag"], variable),
        ("variable", [], variable),
        ("file", [], {}),
    ]:
        assert not (tmp_path / used).exists()
        assert not run_with_settings(file, *flags, **variables).stderr
        assert (tmp_path / used / "catalog.sqlite").exists()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("log_level = 'warn'", "did you mean 'log-level'"),
        ("jobs = 0", "not in range"),
        ("jobs = 1.5", "whole number"),
        ("jobs = [1, 2]", "--jobs"),
        ("disk-cap = 'large'", "--disk-cap"),
        ("listen = 127.0.0.1:7410", "Error while parsing"),
    ],
)
def test_a_faulty_setting_is_named_with_its_line(tmp_path, line, cause):
    (tmp_path / "opkiln.toml").write_text(f"data = 'data'\n{line}\n")
    done = run_with_settings(tmp_path / "opkiln.toml")
    assert done.returncode == 2 and "opkiln.toml:2: " in done.stderr and cause in done.stderr


def test_a_call_is_found_in_the_log_by_its_request_id(api, tmp_path):
    (tmp_path / "opkiln.toml").write_text("log-format = 'json'\nmax-upload = '1KB'\n")
    with Server(tmp_path, "--settings", tmp_path / "opkiln.toml") as server:
        token = [("authorization", "bearer " + server.use_new_token("ci", "write"))]
        with pytest.raises(grpc.RpcError) as refusal:
            api.connect(server.address).Upload(
                api.upload_parts("camera", "a.onnx", bytes(1001)), metadata=token
            )
    request = dict(refusal.value.trailing_metadata())["x-request-id"]
    (event,) = (
        event for event in map(json.loads, server.log.splitlines()) if event.get("request") == request
    )
    assert (event["method"], event["caller"], event["code"]) == ("Upload", "ci", "OUT_OF_RANGE")
    assert event["message"] == "the files take 1,001 bytes, and this server's limit for one call is 1,000"


def test_probes_and_metrics(tmp_path):
    with Server(tmp_path, *MONITOR) as server:
        wait_until(lambda: get(server, "/readyz") == (200, "ready\n"))
        server.upload("camera", binary(tmp_path / "a.onnx"))
        server.refusal("members", "-p", "speech")
        server.build("camera")
        assert get(server, "/healthz") == (200, "ok\n")
        text = get(server, "/metrics")[1]
        assert "cannot listen" in Server(tmp_path / "second").task(
            "--monitor", server.monitor.removeprefix("http://"), status=2
        )
    values = dict(line.split() for line in text.splitlines() if not line.startswith("#"))
    assert values['opkiln_calls_total{code="NOT_FOUND",method="ListMembers"}'] == "1"
    assert values['opkiln_call_seconds_count{method="Upload"}'] == values["opkiln_models"] == "1"
    assert 'result="succeeded"' in text and "camera" not in text


def test_without_its_tools_a_server_answers_but_is_not_ready(tmp_path):
    server = Server(tmp_path, *MONITOR)
    server.search_path = str(tmp_path)
    with server:
        wait_until(lambda: "ninja could not be run" in server.log)
        assert get(server, "/readyz")[0] == 503
        server.call("products")


class HeldUpload:
    """An upload that has begun, and sends its last bytes when told."""

    def __init__(self, server, api, model):
        self.go_on = threading.Event()
        self.result = api.connect(server.address).Upload.future(self.parts(api, model.read_bytes()))
        wait_until(lambda: list(server.data.glob("scratch/draft-*")))

    def parts(self, api, content):
        header, whole = api.upload_parts("camera", "a.onnx", content)
        yield header
        yield api.members.UploadRequest(chunk={"digest": whole.chunk.digest, "data": content[:10]})
        self.go_on.wait(60)
        yield api.members.UploadRequest(chunk={"digest": whole.chunk.digest, "data": content[10:]})


def test_the_drain_finishes_calls_and_takes_no_more(api, tmp_path):
    with Server(tmp_path, *MONITOR) as server:
        upload = HeldUpload(server, api, binary(tmp_path / "a.onnx"))
        server.process.send_signal(signal.SIGTERM)
        wait_until(lambda: get(server, "/readyz") == (503, "stopping\n"))
        wait_until(
            lambda: (
                subprocess.run([BIN / "opkiln", "products", "--retries=0"], env=server.environment).returncode
            )
        )
        upload.go_on.set()
        assert upload.result.result().change.revision == 1
        server.restart()
        assert "a.onnx" in server.text("members", "-p", "camera")


def test_calls_past_the_limit_are_refused_until_there_is_room(api, tmp_path):
    with Server(tmp_path, "--max-calls", 1) as server:
        upload = HeldUpload(server, api, binary(tmp_path / "a.onnx"))
        assert "limit of 1 call" in server.refusal("products", "--retries", 0)
        with subprocess.Popen(
            [BIN / "opkiln", "products", "--retries=12"], env=server.environment
        ) as patient:
            wait_until(lambda: server.log.count("UNAVAILABLE") > 1)
            upload.go_on.set()
        assert patient.returncode == 0


def test_a_stalled_upload_is_ended_and_leaves_nothing(api, tmp_path):
    with Server(tmp_path, "--idle-seconds", 1) as server:
        upload = HeldUpload(server, api, binary(tmp_path / "a.onnx"))
        assert upload.result.code().name == "CANCELLED"
        upload.go_on.set()
        wait_until(lambda: "idle for 1 s" in server.log)
        assert not list(server.data.glob("scratch/draft-*")) and not server.json("products")["products"]
