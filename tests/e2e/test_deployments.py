"""Each way to deploy does the main job in a bare Debian, where no checkout is left."""

import os
import shutil
import subprocess

import pytest
import yaml

from containers import Container, Image, build_stages
from harness import ROOT, TARGET, wait_until
from tiny_models import assert_runs, binary

pytestmark = [pytest.mark.deep, pytest.mark.skipif(os.geteuid() != 0, reason="debootstrap needs root")]

DEPLOY = ROOT / "deploy"
CONFINED = ["--read-only", "--no-new-privileges=yes"]


@pytest.fixture(scope="module")
def debian(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roots")
    yield Image.of_debian(folder / "debian")
    shutil.rmtree(folder)  # They take gigabytes.


@pytest.fixture(scope="module")
def stages(debian):
    return build_stages(DEPLOY / "Dockerfile", debian, debian.root.parent)


@pytest.fixture
def volume(tmp_path):
    """An empty data folder, owned by the image's user."""
    (tmp_path / "volume").mkdir()
    os.chown(tmp_path / "volume", 7410, 7410)
    return {"/var/lib/opkiln": tmp_path / "volume"}


def do_the_main_job(container, **variables):
    model = binary(container.shared / "a.onnx")
    container.run("opkiln", "upload", "-p", "camera", "a.onnx", "--retries=12", **variables)
    assert "Add" in container.run("opkiln", "config", "-p", "camera", **variables)
    container.run("opkiln", "build", "-p", "camera", "--target", TARGET, "-o", "library", **variables)
    assert_runs(container.shared / "library", model)


def pod_of(manifest):
    resources = yaml.safe_load_all((DEPLOY / "kubernetes" / manifest).read_text())
    (pods,) = (resource for resource in resources if resource["kind"] == "StatefulSet")
    return pods["spec"]["template"]["spec"]


def test_the_image_as_compose_runs_it(stages, tmp_path, volume):
    image = stages["image"]
    with Container(image, tmp_path, *CONFINED, mounts=volume) as container:
        assert "token" in container.attempt(*image.entrypoint).stderr
        token = container.run(*image.entrypoint, "token", "create", "ci", "--rights", "write")
        container.start("server.log", *image.entrypoint)
        do_the_main_job(container, OPKILN_TOKEN=token)


def test_the_image_as_the_kubernetes_manifests_run_it(stages, tmp_path, volume):
    image, server, worker = stages["image"], pod_of("server.yaml"), pod_of("workers.yaml")
    (tmp_path / "tls").mkdir()
    request = "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -subj /CN=localhost"
    subprocess.run(["openssl", *request.split()], cwd=tmp_path / "tls", check=True)
    (tmp_path / "tls/tls.key").chmod(0o644)
    workers = "opkiln-worker-0.opkiln-workers opkiln-worker-1.opkiln-workers"
    (tmp_path / "hosts").write_text(f"127.0.0.1 localhost {workers}\n")
    mounts = {**volume, "/tls": tmp_path / "tls", "/etc/hosts": tmp_path / "hosts"}

    with Container(image, tmp_path, *CONFINED, mounts=mounts) as container:
        for _ in ("first start", "restart"):
            container.run(*server["initContainers"][0]["command"])
        assert container.attempt("touch", "/tmp/file").returncode != 0
        # A worker's own pod has a volume for /tmp.
        container.start("worker.log", *worker["containers"][0]["command"], TMPDIR="/shared")
        container.start("server.log", *image.entrypoint, *server["containers"][0]["args"])
        do_the_main_job(
            container,
            OPKILN_SERVER="localhost:7410",
            OPKILN_TLS_CA="/tls/tls.crt",
            OPKILN_TOKEN=container.run("cat", "/var/lib/opkiln/first-token"),
        )
    assert "COMPILE_OK" in (tmp_path / "worker.log").read_text()


def test_the_package_under_systemd_through_a_crash_an_upgrade_and_a_purge(debian, stages, tmp_path):
    machine = debian.copy(debian.root.parent / "machine")
    (package,) = stages["build"].root.glob("src/build/opkiln_*.deb")
    shutil.copy(package, machine.path("/opkiln.deb"))
    machine.shell("apt-get update && apt-get install -y --no-install-recommends systemd /opkiln.deb")

    with Container(machine, tmp_path, "--boot") as container:
        wait_until(lambda: container.attempt("systemctl", "is-active", "basic.target").returncode == 0)
        container.run("systemctl", "enable", "--now", "opkiln")
        do_the_main_job(container)

        def main_process():
            return container.run("systemctl", "show", "--value", "--property=MainPID", "opkiln")

        status = container.run("cat", f"/proc/{main_process()}/status")
        assert "CapBnd:\t0000000000000000" in status and "Seccomp:\t2" in status
        for event in (["systemctl", "kill", "--signal=KILL", "opkiln"], ["dpkg", "--install", "/opkiln.deb"]):
            before = main_process()
            container.run(*event)
            assert "a.onnx" in container.run("opkiln", "members", "-p", "camera", "--retries=12")
            assert main_process() != before

        container.run("dpkg", "--purge", "opkiln")
        assert main_process() == "0"
    assert machine.path("/var/lib/opkiln/catalog.sqlite").exists()


def test_an_installation_outlives_its_checkout(debian, stages, tmp_path):
    machine = stages["build"].copy(debian.root.parent / "installed")
    machine.shell("cmake --install /src/build && rm -r /src")
    with Container(machine, tmp_path) as container:
        container.start("server.log", "opkiln-server", "--data", "data")
        do_the_main_job(container)
