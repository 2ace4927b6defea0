"""Every call and every route, with no token, with too few rights, and with another product's token.

The calls come from the service's descriptor and the routes from the server, so a new one fails here until
it has its line below.
"""

import hashlib
import importlib
from dataclasses import dataclass

import grpc
import pytest
from google.protobuf import json_format, message_factory

from harness import TARGET, Server
from openid_provider import Provider
from tiny_models import custom
from web_fleet import HTTP, fetch

RIGHTS = ["read", "write", "admin"]
NO_BUILD = "0" * 64
PRODUCT, PRODUCTS, RELEASE = {"product": "secret"}, {"products": ["secret"]}, {"release": "secret@1"}
FILE = {"members": [{"name": "a.onnx", "digest": hashlib.sha256(b"a").hexdigest(), "size": 1}]}
# This gets past the check of rights and then fails, so that nothing is compiled.
ALL_KERNELS = {"all_kernels": True, "global_types": ["float"]}


@dataclass
class Refused:
    """A request that another product's token may not make."""

    fields: dict
    rights: str = "read"


class Filtered(Refused):
    """A request that any token may make, and whose answer shows nothing of other products."""


CALLS = {
    "FindMissingFiles": [Refused(PRODUCT)],
    "Upload": [Refused({"header": PRODUCT | FILE}, "write")],
    "RemoveMembers": [Refused(PRODUCT | {"names": ["none"]}, "write")],
    "Pin": [Refused(PRODUCT | {"kernels": ["Relu"]}, "write")],
    "SetBudget": [Refused(PRODUCT, "write")],
    "SetProduct": [Refused(PRODUCT, "write")],
    "RemoveProduct": [Refused(PRODUCT, "admin")],
    "ListProducts": [Filtered({})],
    "ListMembers": [Refused(PRODUCT), Refused(RELEASE)],
    "GetHistory": [Refused(PRODUCT)],
    "GetUsage": [Refused(PRODUCTS), Filtered({"group_by": ["GROUPING_MODEL", "GROUPING_OPERATOR"]})],
    "Why": [Refused(PRODUCTS | {"kernel": "Add"}), Filtered({"kernel": "SecretO"})],
    "GetConfig": [Refused(PRODUCTS), Refused(RELEASE), Filtered({})],
    "GetHeader": [
        kind({"source": source, "runtime": runtime})
        for kind, source in [(Refused, PRODUCTS), (Refused, RELEASE), (Filtered, {})]
        for runtime in ("RUNTIME_ONNXRUNTIME", "RUNTIME_OPKILN")
    ],
    "Needed": [Refused(PRODUCTS | {"op": "Add", "type": "float"}), Filtered({"op": "Add", "type": "float"})],
    "PreviewUpgrade": [Refused(PRODUCTS), Filtered({})],
    "Check": [
        Refused({"header": subject | FILE}) for subject in (PRODUCT, RELEASE, {"live_releases_of": "secret"})
    ],
    "StartBuild": [Refused(PRODUCT), Filtered(ALL_KERNELS)],
    "WatchBuild": [Refused({"key": "0"}), Filtered({"key": NO_BUILD})],
    "CancelBuild": [Refused({"key": NO_BUILD}, "write")],
    "ListBuilds": [Refused({})],
    "Download": [
        Refused({"build": PRODUCT}),
        Refused({"source": PRODUCT}),
        Refused({"released": RELEASE}),
        Filtered({"build": ALL_KERNELS}),
    ],
    "ListKernels": [Filtered({})],
    "ListTargets": [Filtered({})],
    "GetSize": [Refused(PRODUCT), Refused(RELEASE)],
    "Diff": [
        Refused({"before": "ours", "after": "secret"}),
        Refused({"before": "secret@1", "after": "ours"}),
    ],
    "CreateRelease": [Refused(RELEASE, "write")],
    "Await": [
        Refused({"header": {"release": RELEASE}}, "write"),
        Refused({"header": {"size": PRODUCT}}),
        Refused({"header": {"diff": {"before": "ours", "after": "secret"}}}),
    ],
    "RetireRelease": [Refused(RELEASE, "write")],
    "ListReleases": [Refused(PRODUCT), Filtered({})],
    "CollectGarbage": [Refused({}, "admin")],
}

EXPORTS = ["required_ops.config", "allowed_types.inc", "opkiln_selection.h", "usage.json"]
LIBRARIES = ["members.json", "libraries/*.json", "libraries/*.tar"]
# By folder, each with what another product's token gets.
ROUTES = {
    "": {
        "products.json": 200,
        "builds.json": 403,
        "builds/*.json": 403,
        "client/opkiln": 404,
        "buildid/*/debuginfo": 404,
    },
    "fleet/": dict.fromkeys([*EXPORTS, "upgrade.json"], 200),
    "products/secret/": dict.fromkeys(
        [*EXPORTS, *LIBRARIES, "upgrade.json", "uses.json?member=a", "history.json", "releases.json"], 403
    ),
    "products/secret/releases/1/": dict.fromkeys([*EXPORTS, *LIBRARIES, "diff.json?since=1"], 403),
}


@pytest.fixture(scope="module", params=["secrets", "ID tokens"])
def guarded(request, tmp_path_factory):
    """A server with the products `secret` and `ours`, a token for each right, and one for `ours`."""
    with Provider() as provider, Server(tmp_path_factory.mktemp("guarded"), *HTTP) as server:
        server.upload("secret", custom(server.folder / "secret.onnx", "SecretOp"))
        server.call("release", "create", "secret@1", "--no-library")
        server.call("pin", "-p", "ours", "Abs")
        grants = {rights: [rights] for rights in RIGHTS} | {"other": ["admin", "ours"]}
        if request.param == "secrets":
            server.tokens = {name: server.use_new_token(name, *grant) for name, grant in grants.items()}
            server.unknown = "opkiln_0"
        else:
            rules = [provider.rule(name, {"sub": name}, *grant) for name, grant in grants.items()]
            (settings := server.folder / "settings.toml").write_text("".join(rules))
            server.restart("--settings", settings)
            server.tokens = {name: provider.token(sub=name) for name in grants}
            server.unknown = provider.token(sub="stranger")
        yield server


@pytest.fixture
def methods(api):
    return importlib.import_module("opkiln.v1.service_pb2").DESCRIPTOR.services_by_name["Opkiln"].methods


def outcome(stub, method, fields, token):
    """The status, and all that the server said."""
    request = json_format.ParseDict(fields, message_factory.GetMessageClass(method.input_type)())
    try:
        answer = getattr(stub, method.name)(
            iter([request]) if method.client_streaming else request,
            metadata=[("authorization", f"Bearer {token}")] if token else [],
        )
        return "OK", str(list(answer) if method.server_streaming else answer)
    except grpc.RpcError as error:
        return error.code().name, error.details()


def test_every_call_asks_who_is_calling(guarded, api, methods):
    assert set(CALLS) == {method.name for method in methods}
    stub = api.connect(guarded.address)
    for method in methods:
        for request in CALLS[method.name]:
            tokens = {"none": "", "unknown": guarded.unknown, **guarded.tokens}
            said = {who: outcome(stub, method, request.fields, token) for who, token in tokens.items()}
            refusals = {who: code for who, (code, _) in said.items() if code.startswith(("UNAUTH", "PERM"))}
            denied = RIGHTS[: RIGHTS.index(request.rights)] + ([] if type(request) is Filtered else ["other"])
            expected = dict.fromkeys(["none", "unknown"], "UNAUTHENTICATED")
            assert refusals == expected | dict.fromkeys(denied, "PERMISSION_DENIED"), (method.name, request)
            if type(request) is Filtered:
                assert "secret" not in said["other"][1] and "SecretOp" not in said["other"][1], method.name


def test_every_route_asks_who_is_calling(guarded):
    reader, other = ({"Authorization": f"Bearer {guarded.tokens[who]}"} for who in ("read", "other"))
    for folder, routes in ROUTES.items():
        offered = fetch(guarded, folder + "nothing", reader, status=404).text.split(" has ")[1]
        assert {route.split("?")[0] for route in routes} == set(offered.strip().split(", "))
        for route, status in routes.items():
            path = folder + route.replace("*", TARGET)
            fetch(guarded, path, status=401)
            fetch(guarded, path, {"Authorization": f"Bearer {guarded.unknown}"}, status=401)
            answer = fetch(guarded, path, other, status=status)
            assert status == 403 or "secret" not in answer.text.lower()
            fetch(guarded, path, reader, method="PUT", status=405)
