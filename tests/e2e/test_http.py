"""The URLs, as curl and CMake see them."""

import hashlib
import io
import subprocess
import tarfile
from urllib.parse import urlsplit

import pytest

from harness import BIN, TARGET
from tiny_models import binary, files_in
from web_fleet import HTTP, fetch

BUNDLE = f"libraries/{TARGET}.tar"
SUBJECTS = {
    "fleet": ["--fleet"],
    "products/camera": ["--product", "camera"],
    "products/camera/releases/1.0": ["--release", "camera@1.0"],
    "products/camera/releases/1.1+rc": ["--release", "camera@1.1+rc"],
}
EXPORTS = {
    "required_ops.config": ["config"],
    "allowed_types.inc": ["header"],
    "opkiln_selection.h": ["header", "--for", "opkiln"],
}


def unpacked(archive):
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {entry.name: tar.extractfile(entry).read() for entry in tar}


@pytest.mark.parametrize("folder", SUBJECTS)
def test_exports_equal_the_commands(web, folder):
    for name, command in EXPORTS.items():
        answer = fetch(web, f"{folder}/{name}")
        assert answer.text == web.text(*command, *SUBJECTS[folder])
        assert answer.headers["Content-Disposition"] == f'attachment; filename="{name}"'


@pytest.mark.parametrize(
    ("query", "flags"),
    [
        ("no-types", ["--no-types"]),
        ("stock=1&no-types=false", ["--stock"]),
        ("ort-optimization=none", ["--ort-optimization", "none"]),
        ("global-types=float,double", ["--global-types", "float,double"]),
    ],
)
def test_parameters_are_the_commands_options(web, query, flags):
    expected = web.text("config", "--product", "camera", *flags)
    assert fetch(web, f"products/camera/required_ops.config?{query}").text == expected


@pytest.mark.parametrize("by", ["operator", "type", "model", "operator,type,model"])
def test_usage_of_a_product_and_of_its_release(web, by):
    rows = web.json("usage", "--product", "camera", "--by", by)["rows"]
    assert fetch(web, f"products/camera/usage.json?by={by}").json["rows"] == rows
    released = fetch(web, f"products/camera/releases/1.1+rc/usage.json?by={by}").json["rows"]
    assert released == [{**row, "product": ""} for row in rows]


def test_usage_of_a_release_stays_as_it_was(web):
    assert [row["op"] for row in fetch(web, "products/camera/releases/1.0/usage.json").json["rows"]] == [
        "Add"
    ]


def test_bundles_equal_the_commands(web):
    assert unpacked(fetch(web, f"products/camera/{BUNDLE}").body) == files_in(web.build("camera"))
    answer = fetch(web, f"products/camera/releases/1.0/{BUNDLE}")
    digest = web.json("release", "list", "--product", "camera")["releases"][0]["bundles"][0]["digest"]
    assert hashlib.sha256(answer.body).hexdigest() == digest
    assert answer.headers["Content-Disposition"] == f'attachment; filename="camera@1.0-{TARGET}.tar"'


def test_a_bundle_is_never_stale_over_budget_or_built_on_request(own_server, tmp_path):
    own_server.restart(*HTTP)
    url = f"products/camera/{BUNDLE}"
    own_server.upload("camera", binary(tmp_path / "add.onnx"))
    assert "opkiln build --product camera" in fetch(own_server, url, status=404).text
    assert own_server.json("builds", "list")["builds"] == []
    own_server.build("camera")
    fetch(own_server, url)
    own_server.call("budget", "--product", "camera", "--target", TARGET, "1KB")
    assert "over its budget" in fetch(own_server, url, status=409).text
    own_server.upload("camera", binary(tmp_path / "mul.onnx", "Mul"))
    fetch(own_server, url, status=404)


@pytest.mark.parametrize("path", ["", "products/camera/allowed_types.inc", f"products/camera/{BUNDLE}"])
def test_an_etag_is_the_sha256_of_the_whole_body(web, path):
    answer = fetch(web, path, {"Accept-Encoding": "br, gzip"})
    assert fetch(web, path, {"Range": "bytes=5-99999999"}, status=206).body == answer.body[5:]
    assert fetch(web, path, {"Range": "bytes=-7"}, status=206).body == answer.body[-7:]
    assert fetch(web, path, {"Range": "bytes=5-9", "If-Range": '"older"'}).body == answer.body
    fetch(web, path, {"Range": "bytes=99999999-"}, status=416)
    tag = f'"{hashlib.sha256(answer.body).hexdigest()}"'
    assert answer.headers["ETag"] == tag
    head = fetch(web, path, method="HEAD")
    assert (head.headers["ETag"], head.headers["Content-Length"]) == (tag, str(len(answer.body)))
    for known in (tag, f'"other", W/{tag}'):
        assert fetch(web, path, {"If-None-Match": known}, status=304).headers["ETag"] == tag
    assert fetch(web, path, {"If-None-Match": '"other"'}).body == answer.body


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("nowhere", 404, "unknown path '/nowhere'"),
        ("page/../main.cc", 404, "unknown path"),
        ("products/", 404, "unknown path"),
        ("products//usage.json", 404, "unknown path"),
        ("products/camera/releases//usage.json", 404, "unknown path"),
        ("products/camera/config", 404, "/products/camera/ has required_ops.config"),
        ("products/camera/libraries/.tar", 404, "unknown path"),
        ("products/camra/usage.json", 404, "did you mean 'camera'?"),
        ("products/camera/releases/9/usage.json", 404, "unknown release"),
        ("products/camera/libraries/a%0d%0aSet-Cookie:%20b.tar", 404, "unknown target"),
        ("products/doorbell/libraries/any.json", 404, "has had no library"),
        ("products/camera/uses.json?member=gone", 404, "unknown member"),
        ("builds/zz.json", 404, "unknown build"),
        ("products/%3Cscript%3E/usage.json", 400, "is no product name"),
        ("fleet/required_ops.config?no_types", 400, "unknown parameter 'no_types'"),
        ("products.json?limit=1", 400, "takes none"),
        ("fleet/usage.json?by=colour", 400, "known: model, operator, product, type"),
        ("fleet/usage.json?op=Add&op=Mul", 400, "given twice"),
        ("builds.json?limit=-1", 400, "must be a count"),
        ("products/camera/releases/1.0/diff.json", 400, "since is missing"),
        ("products/camera/releases/1.0/required_ops.config?stock", 400, "frozen"),
        ("products/camera/required_ops.config?global-types=float", 409, "mul.onnx"),
    ],
)
def test_refusals_are_plain_text_that_names_the_cause(web, path, status, cause):
    answer = fetch(web, path, status=status)
    assert cause in answer.text
    assert answer.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert answer.headers["X-Content-Type-Options"] == "nosniff"
    assert "Set-Cookie" not in answer.headers


@pytest.mark.parametrize("method", ["POST", "PUT", "DELETE"])
def test_it_is_read_only(web, method):
    assert fetch(web, "products.json", method=method, status=405).headers["Allow"] == "GET, HEAD"


def test_a_bad_or_busy_address_stops_the_server(web, tmp_path):
    causes = {
        "7411": "not HOST:PORT",
        "localhost:70000": "not HOST:PORT",
        urlsplit(web.url).netloc: "cannot listen",
    }
    for address, cause in causes.items():
        command = [BIN / "opkiln-server", "--data", tmp_path, "--listen", "127.0.0.1:0", "--http", address]
        done = subprocess.run(command, capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stdout) == (2, "")
        assert cause in done.stderr
