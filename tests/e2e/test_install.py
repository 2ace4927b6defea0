"""What `cmake --install` and the Debian package hold is enough for the main job."""

import subprocess

import pytest

from harness import BIN, TARGET, Server
from tiny_models import assert_runs, binary

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
find_package(opkiln 0.1 REQUIRED)
add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE opkiln::client)
"""
PROGRAM = """
#include <opkiln/client/client.h>
#include <opkiln/support/archive.h>

int main(int, char** argv) {
  opkiln::client::Client client({.address = argv[1]});
  opkiln::v1::UploadRequest::Header upload;
  upload.set_product(argv[2]);
  client.upload(upload, opkiln::client::gather_files({"a.onnx"}));

  opkiln::v1::DownloadRequest request;
  request.mutable_build()->set_product(argv[2]);
  request.mutable_build()->set_target(argv[3]);
  opkiln::write_files(opkiln::unpack(client.download(request).archive), "library");
}
"""


@pytest.mark.deep
def test_another_cmake_project_uses_the_installed_client(server, product, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    (tmp_path / "consumer.cc").write_text(PROGRAM)
    model = binary(tmp_path / "a.onnx")
    for words in (
        ["cmake", "--install", BIN.parent, "--prefix", tmp_path / "prefix"],
        ["cmake", "-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={tmp_path / 'prefix'}"],
        ["cmake", "--build", "build"],
        ["build/consumer", server.address, product, TARGET],
    ):
        subprocess.run(words, cwd=tmp_path, check=True)
    assert_runs(tmp_path / "library", model)
    assert str(BIN.parent) not in (tmp_path / "build/build.ninja").read_text()


@pytest.mark.deep
def test_the_packaged_server_does_the_main_job_with_its_own_settings(tmp_path):
    subprocess.run(["cpack", "--config", BIN.parent / "CPackConfig.cmake", "-B", tmp_path], check=True)
    (package,) = tmp_path.glob("opkiln_*.deb")
    root, model = tmp_path / "root", binary(tmp_path / "a.onnx")
    subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    assert "--settings /etc/opkiln/opkiln.toml" in (root / "lib/systemd/system/opkiln.service").read_text()

    server = Server(tmp_path, "--settings", root / "etc/opkiln/opkiln.toml", "--monitor", "127.0.0.1:0")
    server.programs = root / "usr/bin"
    with server:
        server.upload("camera", model)
        assert_runs(server.build("camera"), model)
