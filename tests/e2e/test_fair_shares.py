"""No one caller can stall the others or fill the server. tests/bench/beside_greedy.py measures the waits."""

import contextlib
import hashlib
import signal
import socket
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit
from xml.dom import minidom

import grpc
import onnx
import pytest

from harness import TARGET, Server, wait_until
from heavy_inputs import long_chain, nested_functions, wide_config
from probes import MONITOR, get
from tiny_models import binary, files_in, padded
from web_fleet import HTTP, fetch


def test_a_product_cannot_grow_past_its_quota(tmp_path):
    a, b, c = (binary(tmp_path / f"{name}.onnx", constant=n) for n, name in enumerate("abc"))
    size = a.stat().st_size
    (tmp_path / "opkiln.toml").write_text(f"default-quota = {2 * size}\n[quota]\nlarge = '1MB'\n")
    with Server(tmp_path, "--settings", tmp_path / "opkiln.toml") as server:
        server.upload("camera", a, b)
        server.upload("camera", a, "--name", "again.onnx")
        assert f"would store {3 * size} bytes, and its quota is {2 * size}" in server.refusal(
            "upload", "-p", "camera", c
        )
        assert c.read_bytes() not in files_in(server.data).values()
        server.upload("large", a, b, c)
        server.upload("camera", c, "--name", "b.onnx")

        assert "its quota" in server.refusal("release", "create", "camera@1", "--target", TARGET)
        server.call("release", "create", "camera@1", "--no-library")
        assert "its quota" in server.refusal(
            "upload", "-p", "camera", b
        )  # The release keeps what it replaces.
        server.restart("--quota", "large=1")
        server.upload("large", a, "--sync")


def test_a_header_cannot_understate_a_known_file(api, tmp_path):
    with Server(tmp_path, "--quota", "small=10") as server:
        server.upload("camera", model := binary(tmp_path / "a.onnx"))
        header, _ = api.upload_parts("small", "a.onnx", model.read_bytes())
        header.header.members[0].size = 1
        with pytest.raises(grpc.RpcError, match="its quota is 10"):
            api.connect(server.address).Upload(iter([header]))


def test_what_would_take_a_long_write_is_refused_and_leaves_nothing(own_server, api, tmp_path):
    server, model = own_server, binary(tmp_path / "a.onnx")
    for file in (
        wide_config(tmp_path / "wide.config", 1000, 1900),
        long_chain(tmp_path / "b.onnx", 20_001, 20_001),
    ):
        assert "over the limit" in server.refusal("upload", "-p", "camera", model, file)
    header, _ = api.upload_parts("camera", "a.onnx", model.read_bytes())
    for n in range(10_000):
        header.header.members.add(name=f"{n}", digest="0" * 64, size=1)
    with pytest.raises(grpc.RpcError, match="at most 10,000 members"):
        api.connect(server.address).Upload(iter([header]))
    assert not files_in(server.data / "blobs") and not server.json("products")["products"]


def test_a_config_is_stored_in_about_the_size_of_its_text(own_server, tmp_path):
    own_server.upload("camera", wide_config(tmp_path / "wide.config", 100, 200))
    with contextlib.closing(sqlite3.connect(own_server.data / "catalog.sqlite")) as catalog:
        assert catalog.execute("SELECT count(*) FROM model_usage").fetchone() == (200,)
    uses = own_server.json("why", "-p", "camera", "own:Op7")["uses"]
    assert [use["version"] for use in uses] == list(range(1, 101))


def test_a_product_has_a_limit_of_distinct_usage(server, product, tmp_path):
    first, second = (
        wide_config(tmp_path / f"{domain}.config", 1, 11_000, domain) for domain in ("one", "two")
    )
    server.upload(product, first)
    assert "limit of 60,000" in server.refusal("upload", "-p", product, second)
    server.upload(product, second, "--sync")
    server.call("remove", "-p", product, "--whole-product")


def test_analyses_wait_their_turn_within_the_budget(tmp_path):
    large, huge = long_chain(tmp_path / "large.onnx", 30_000), long_chain(tmp_path / "huge.onnx", 300_000)
    with Server(tmp_path, "--analysis-memory", "60MB") as server, ThreadPoolExecutor(4) as pool:
        server.upload("camera", long_chain(tmp_path / "small.onnx", 1))
        list(pool.map(lambda _: server.call("check", "-p", "camera", large), range(4)))
        assert "--analysis-memory" in server.refusal("check", "-p", "camera", huge)
        server.call("check", "-p", "camera", nested_functions(tmp_path / "nested.onnx", 20))


def held_upload(api, server, token, go_on):
    def parts():
        yield next(api.upload_parts("camera", "a.onnx", b"a"))
        yield api.members.UploadRequest(chunk={"digest": hashlib.sha256(b"a").hexdigest()})
        go_on.wait(60)

    return api.connect(server.address).Upload.future(parts(), metadata=[("authorization", f"Bearer {token}")])


def test_one_token_cannot_take_all_calls(api, tmp_path):
    go_on = threading.Event()
    with Server(tmp_path, "--max-calls", 4) as server:
        token = server.use_new_token("greedy", "write")
        uploads = [held_upload(api, server, token, go_on) for _ in range(3)]
        wait_until(lambda: len(list(server.data.glob("scratch/draft-*"))) == len(uploads))
        assert "'greedy' is at its limit of 3 calls" in server.refusal("products", "--retries", 0)
        server.use_new_token("other", "read")
        server.call("products", "--retries", 0)
        go_on.set()


def test_an_upload_whose_caller_has_gone_is_not_stored(own_server, api, tmp_path):
    server, model = own_server, binary(tmp_path / "a.onnx").read_bytes()
    server.upload("first", tmp_path / "a.onnx")
    with contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite")) as catalog:
        catalog.execute("BEGIN IMMEDIATE")
        upload = api.connect(server.address).Upload.future(
            api.upload_parts("camera", "a.onnx", padded(model, "b"))
        )
        wait_until(lambda: len(files_in(server.data / "blobs")) == 2)
        upload.cancel()
        server.call("products")
    wait_until(lambda: "code=CANCELLED" in server.log)
    assert "camera" not in server.text("products") and len(files_in(server.data / "blobs")) == 1


@contextlib.contextmanager
def dripping(url, count, opening=b"GET / HTTP/1.1\r\nHost: localhost\r\nX: "):
    """Clients that never end their header, and never pause for long."""
    address, done = urlsplit(url), threading.Event()
    clients = [socket.create_connection((address.hostname, address.port), timeout=60) for _ in range(count)]

    def drip():
        text = opening
        while not done.is_set():
            for client in clients:
                with contextlib.suppress(OSError):
                    client.send(text)
            text = b"a"
            done.wait(0.2)

    with ThreadPoolExecutor() as pool:
        pool.submit(drip)
        try:
            yield clients
        finally:
            done.set()
    for client in clients:
        client.close()


def is_open(client):
    client.setblocking(False)
    try:
        return bool(client.recv(4096))
    except OSError as error:
        return isinstance(error, BlockingIOError)


def test_slow_headers_make_room_for_others(tmp_path):
    with Server(tmp_path, *HTTP, *MONITOR) as server:
        with dripping(server.url, 300) as slow:
            fetch(server, "products.json")
            assert not is_open(slow[0]) and is_open(slow[-1])
        with dripping(server.monitor, 300) as slow:
            assert get(server, "/healthz")[0] == 200 and is_open(slow[-1])


def test_a_header_has_a_deadline_on_every_port(tmp_path):
    with Server(tmp_path, *HTTP, *MONITOR, "--idle-seconds", 1) as server:
        for url in (server.url, server.monitor):
            with dripping(url, 1) as (slow,):
                wait_until(lambda: not is_open(slow))
        with socket.create_connection(server.address.split(":")) as silent:
            wait_until(lambda: not is_open(silent))


def test_slow_headers_do_not_hold_up_the_drain(tmp_path):
    server = Server(tmp_path, *HTTP, *MONITOR, "--drain-seconds", 3600)
    server.start()
    with dripping(server.url, 32), dripping(server.monitor, 32):
        fetch(server, "products.json")
        server.stop()


def test_the_drain_time_ends_whatever_is_still_going_on(api, tmp_path):
    server = Server(tmp_path, "--drain-seconds", 1)
    server.start()
    server.upload("first", model := binary(tmp_path / "a.onnx"))
    with contextlib.closing(sqlite3.connect(server.data / "catalog.sqlite")) as catalog:
        catalog.execute("BEGIN IMMEDIATE")
        parts = api.upload_parts("camera", "a.onnx", padded(model.read_bytes(), "b"))
        upload = api.connect(server.address).Upload.future(parts)
        wait_until(lambda: len(files_in(server.data / "blobs")) == 2)
        server.stop(signal.SIGTERM)
    assert upload.exception() and "the drain time is up" in server.log


ODD = "a\u009b31m\uffff\u202eb"


def test_names_reach_terminals_reports_and_logs_as_text(own_server, tmp_path):
    server, report = own_server, tmp_path / "report.xml"
    server.upload("camera", binary(tmp_path / "a.onnx"))
    odd = onnx.load(binary(tmp_path / "odd.onnx", "Mul"))
    odd.graph.node[0].name = ODD + "é" * 300
    onnx.save(odd, tmp_path / "odd.onnx")
    assert "a?31m??bééé" in server.text(
        "check", "-p", "camera", tmp_path / "odd.onnx", "--junit", report, status=1
    )
    minidom.parse(str(report))
    assert "control characters" in server.refusal(
        "upload", "-p", "camera", tmp_path / "a.onnx", "--name", ODD
    )
