import sqlite3
import time
from contextlib import closing

import pytest

from harness import Server
from tiny_models import binary, cast, custom, save

BEGIN, END = (f"// @@insertion_point_{edge}(allowed_types)@@" for edge in ("begin", "end"))


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    twice = save(folder / "twice.onnx", "g (float[4] x) => (float[4] y) { t = Add(x, x) y = Add(t, x) }")
    with Server(folder) as server:
        server.upload("camera", twice, cast(folder / "widen.onnx", "float", "double"))
        server.upload("speech", twice, binary(folder / "precise.onnx", "Add", "double"))
        yield server


def usage(server, *flags):
    rows = server.json("usage", *flags)["rows"]
    return [
        (*filter(None, [r["product"], r["model"], r["op"]]), *r["types"], r["models"], r["nodes"])
        for r in rows
    ]


def lines(config):
    return [line for line in config.splitlines() if line and not line.startswith("#")]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", [("Add", "double", "float", 3, 5), ("Cast", "double", "float", 1, 1)]),
        ("-p camera --op Add", [("Add", "float", 1, 2)]),
        ("--by type", [("double", 2, 2), ("float", 3, 5)]),
        ("--by product", [("camera", "double", "float", 2, 3), ("speech", "double", "float", 2, 3)]),
        ("--by operator,type --op Add", [("Add", "double", 1, 1), ("Add", "float", 2, 4)]),
        ("--domain com.microsoft", []),
        (
            "--type double --by model",
            [("camera", "widen.onnx", "double", 1, 1), ("speech", "precise.onnx", "double", 1, 1)],
        ),
    ],
)
def test_usage_filters_and_groups(fleet, flags, expected):
    assert usage(fleet, *flags.split()) == expected


@pytest.mark.parametrize(
    ("command", "nearest"),
    [
        ("usage -p camra", "camera"),
        ("usage --op Sofmax", "Softmax"),
        ("usage --type doubel", "double"),
        ("why Casst:double", "Cast"),
        ("pin -p camera Sofmax", "Softmax"),
        ("build -p camera --target x86_64-v4 --no-wait", "x86-64-v4"),
    ],
)
def test_an_unknown_name_gets_the_nearest(fleet, command, nearest):
    assert nearest in fleet.refusal(*command.split())


def test_an_empty_argument_does_not_mean_the_fleet(fleet):
    assert "after '--product' is empty" in fleet.refusal("config", "--product", "")


def test_why_names_members_and_nodes(fleet):
    uses = [use for use in fleet.json("why", "Add:double")["uses"] if use["origin"] == "node"]
    assert [(u["product"], u["member"], u["version"], u["inputs"], u["node_names"]) for u in uses] == [
        ("speech", "precise.onnx", 14, ["double", "double"], ["y"])
    ]
    assert not fleet.json("why", "ai.onnx:Add:double", "-p", "camera")["uses"]


def test_products_merge_in_any_order(fleet):
    merged = fleet.text("config", "--product", "camera", "speech", "--stock")
    assert 'ai.onnx;14;Add{"inputs": {"0": ["double", "float"]}}' in lines(merged)
    assert merged == fleet.text("config", "-p", "speech", "-p", "camera", "--stock")
    assert merged == fleet.text("config", "--fleet", "--stock")
    assert all(member["digest"][:12] in merged for member in fleet.json("members", "-p", "speech")["members"])


def test_type_options(fleet):
    assert lines(fleet.text("config", "-p", "speech", "--stock", "--no-types")) == ["ai.onnx;14;Add"]
    allowed = ["-p", "speech", "--stock", "--global-types", "float,double"]
    assert "!globally_allowed_types;double,float" in lines(fleet.text("config", *allowed))
    assert "GLOBAL_ALLOWED_TYPES(double, float)" in fleet.text("header", *allowed)
    for command in (["config"], ["header"], ["header", "--for", "opkiln"], ["build", "--no-wait"]):
        assert "precise.onnx" in fleet.refusal(*command, "-p", "speech", "--global-types", "float")


def test_needed(fleet):
    answer = fleet.json("needed", "-p", "speech", "Add", "double")
    assert (answer["needed"], answer["reason"]) == (True, "used")
    assert ["precise.onnx" in member for member in answer["members"]] == [True]
    assert fleet.json("needed", "-p", "camera", "Add", "int64_t")["reason"] == "always kept"
    assert fleet.text("needed", "-p", "camera", "Add", "double").startswith("not needed")


def test_header_into_replaces_only_what_is_between_the_markers(fleet, tmp_path):
    overrides = tmp_path / "op_kernel_type_control_overrides.inc"
    overrides.write_bytes(f"// caf\xe9\r\n{BEGIN}\r\nstale\r\n{END}\r\nafter\r\n".encode("latin-1"))
    fleet.call("header", "-p", "speech", "--into", overrides)
    header = fleet.text("header", "-p", "speech").replace("\n", "\r\n")
    assert "Add, Input, 0, double, float" in header
    assert overrides.read_bytes() == f"// caf\xe9\r\n{BEGIN}\r\n{header}{END}\r\nafter\r\n".encode("latin-1")

    overrides.write_text("no markers\n")
    assert BEGIN in fleet.refusal("header", "-p", "speech", "--into", overrides)
    assert overrides.read_text() == "no markers\n"


def test_a_config_is_a_member_like_a_model(server, product, tmp_path):
    config = tmp_path / "legacy.config"
    config.write_bytes(b'\xef\xbb\xbf# ours\r\nai.onnx;14;Add{"inputs": {"0": ["double"]}}, Mul,\r\n')
    server.upload(product, config, binary(tmp_path / "a.onnx"))
    assert lines(server.text("config", "-p", product, "--stock")) == [
        'ai.onnx;14;Add{"inputs": {"0": ["double", "float"]}},Mul'
    ]
    server.call("check", "-p", product, binary(tmp_path / "b.onnx", "Mul", "int32"))


def test_an_operator_that_we_lack_stops_only_the_library(own_server, tmp_path):
    own_server.upload("camera", custom(tmp_path / "odd.onnx"))
    assert "com.example;1;Frobnicate" in lines(own_server.text("config", "-p", "camera"))
    refusal = own_server.refusal("build", "-p", "camera", "-o", tmp_path / "library")
    assert "Frobnicate" in refusal and "odd.onnx" in refusal
    assert not own_server.json("builds", "list")["builds"]


def test_usage_from_an_older_analyser_is_made_again(own_server, tmp_path):
    (tmp_path / "a.config").write_text("ai.onnx;14;Sub\n")
    own_server.upload("camera", binary(tmp_path / "a.onnx"), tmp_path / "a.config")
    own_server.call("pin", "-p", "camera", "Mul:float")
    right = usage(own_server)
    own_server.stop()
    with closing(sqlite3.connect(own_server.data / "catalog.sqlite")) as catalog, catalog:
        for table in ("signatures", "facets"):
            catalog.execute(f"UPDATE {table} SET op = 'Old' || op WHERE op <> ''")
    own_server.start()
    own_server.call("release", "create", "camera@old", "--no-library")
    released = own_server.text("config", "--release", "camera@old")
    assert "OldAdd" in released
    own_server.stop()
    with closing(sqlite3.connect(own_server.data / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE models SET analyzer = 0")
    own_server.start()

    deadline = time.monotonic() + 60
    while usage(own_server) != right:
        assert time.monotonic() < deadline
    assert "Old" not in own_server.text("config", "-p", "camera")
    assert own_server.text("config", "--release", "camera@old") == released
