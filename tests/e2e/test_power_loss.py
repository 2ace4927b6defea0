"""The power fails at each write of an upload, a release and a collection."""

import random
import shutil

import pytest

from harness import TARGET, Server, wait_until
from split_models import split_model
from tiny_models import binary
from volatile_disk import VolatileDisk


def state_of(server, api):
    """Each product, with its members and releases."""
    stub = api.connect(server.address)
    return {
        product.name: (
            stub.ListMembers(api.members.ListMembersRequest(product=product.name)),
            stub.GetHistory(api.members.HistoryRequest(product=product.name)),
            stub.ListReleases(api.builds.ListReleasesRequest(product=product.name)),
        )
        for product in stub.ListProducts(api.members.ListProductsRequest()).products
    }


def state_after_a_start(image, folder, api):
    shutil.rmtree(folder, ignore_errors=True)
    server = Server(folder)
    server.search_path = ""  # It has nothing to compile, and need not try the compiler.
    for path, content in image:
        (server.data / path).parent.mkdir(parents=True, exist_ok=True)
        (server.data / path).write_bytes(content)
    with server:
        server.task("verify")
        return state_of(server, api)


def first_upload(server, folder):
    return ["upload", "-p", "camera", binary(folder / "a.onnx"), binary(folder / "b.onnx", "Mul")]


def replacing_upload(server, folder):
    server.call(*first_upload(server, folder))
    return ["upload", "-p", "camera", "--sync", binary(folder / "a.onnx", "Sub")]


def retraining(server, folder):
    split_model(folder, {"a.data": 1, "b.data": 2})
    server.upload("camera", folder / "model.onnx")
    split_model(folder, {"a.data": 1, "b.data": 3})
    return ["upload", "-p", "camera", folder / "model.onnx"]


def release(server, folder):
    server.upload("camera", binary(folder / "a.onnx"))
    server.build("camera")
    return ["release", "create", "camera@1", "--target", TARGET, "--no-verify"]


def collection(server, folder):
    server.call(*replacing_upload(server, folder))
    return ["gc"]


@pytest.mark.parametrize("prepare", [first_upload, replacing_upload, retraining, release, collection])
@pytest.mark.parametrize("sample", [5, pytest.param(None, marks=pytest.mark.deep)])
def test_a_change_is_whole_or_absent_and_an_answered_one_is_whole(api, tmp_path, prepare, sample):
    server = Server(tmp_path / "server", "--retention-days", 0)
    disk = VolatileDisk(tmp_path, server.data)
    server.launcher = disk.launcher
    with server:
        wait_until(lambda: "passed its self-test" in server.log)
        words = prepare(server, tmp_path)
        before = state_of(server, api)
        during, afterwards = disk.during(lambda: server.call(*words))
        after = state_of(server, api)
    assert len(during) > 12
    print(f"{len(during)} disks")
    for image in random.Random(1).sample(list(during), sample or len(during)):
        assert state_after_a_start(image, tmp_path / "again", api) in (before, after), during[image]
    for image, cause in afterwards.items():
        assert state_after_a_start(image, tmp_path / "again", api) == after, cause
