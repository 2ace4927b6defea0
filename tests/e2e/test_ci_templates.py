"""Runs the commands of deploy/ci/ as the two services would."""

import re
import shutil
import subprocess
import tarfile

import pytest
import yaml

from harness import BIN, ROOT, TARGET, Server
from openid_provider import AUDIENCE, Provider
from tiny_models import binary, save
from toolchains import FOLDER
from web_fleet import HTTP

JOBS = ["gate", "sync", "release"]


def github_job(name, provider):
    """Its commands, and the variables with which it signs in."""
    workflow = yaml.safe_load((ROOT / "deploy/ci/github-actions.yml").read_text())
    install, *jobs = [step["run"] for step in workflow["jobs"]["opkiln"]["steps"] if "run" in step]
    ref = {"gate": "refs/pull/1/merge", "sync": "refs/heads/main", "release": "refs/tags/v1"}[name]
    event = "pull_request" if name == "gate" else "push"
    provider.job = {"repository": "acme/camera", "ref": ref, "event_name": event}
    return [install, 'PATH=$(cat "$GITHUB_PATH"):$PATH', jobs[JOBS.index(name)]], {
        "OPKILN_TOKEN_COMMAND": workflow["env"]["OPKILN_TOKEN_COMMAND"],
        "ACTIONS_ID_TOKEN_REQUEST_URL": provider.url + "/token?api-version=2.0",
        "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "the job's",
    }


def gitlab_job(name, provider):
    jobs = yaml.safe_load((ROOT / "deploy/ci/gitlab-ci.yml").read_text())
    assert jobs["default"]["id_tokens"] == {"OPKILN_TOKEN": {"aud": "$OPKILN_URL"}}
    token = provider.token(
        aud=provider.audience,
        project_path="acme/camera",
        ref={"gate": "topic", "sync": "main", "release": "v1"}[name],
        ref_protected=str(name != "gate").lower(),
        pipeline_source="merge_request_event" if name == "gate" else "push",
    )
    return jobs["default"]["before_script"] + jobs[name]["script"], {"OPKILN_TOKEN": token}


@pytest.fixture
def provider():
    with Provider() as running:
        yield running


@pytest.fixture
def server(tmp_path, provider):
    """It offers the usual command as the static one, which takes minutes to link."""
    server = Server(tmp_path / "server", *HTTP)
    server.programs = tmp_path / "bin"
    server.programs.mkdir()
    shutil.copy(BIN / "opkiln-server", server.programs)
    for name in ("opkiln", "opkiln-static"):
        (server.programs / name).symlink_to(BIN / "opkiln")
    with server:
        provider.audience = server.url.rstrip("/")
        rules = (ROOT / "deploy/ci/trust.toml").read_text().replace(AUDIENCE, provider.audience)
        (settings := tmp_path / "trust.toml").write_text(
            re.sub(r'issuer = ".*"', f'issuer = "{provider.url}"', rules)
        )
        server.flags[-1] = provider.audience.removeprefix("http://")
        server.restart("--settings", settings)
        server.use_new_token("person", "write")
        yield server


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *words):
        identity = ["-c", "user.name=ci", "-c", "user.email=ci@example.com"]
        return subprocess.check_output(["git", *identity, *words], cwd=self.folder, text=True).strip()

    def commit(self, op):
        binary(self.folder / "models/model.onnx", op)
        self.git("add", "models")
        self.git("commit", "-m", op)
        return self.git("rev-parse", "HEAD")


@pytest.mark.parametrize("job", [github_job, gitlab_job])
def test_the_jobs_in_any_order(server, provider, job, tmp_path):
    repository = Repository(tmp_path / "repository")
    older, newer = repository.commit("Add"), repository.commit("Mul")

    def run(name, commit, status=0, app_changes=False):
        checkout = tmp_path / f"{name}-{commit}-{app_changes}"
        repository.git("clone", ".", checkout)
        repository.git("-C", checkout, "checkout", commit)
        commands, identity = job(name, provider)
        variables = server.environment | {
            "OPKILN_TOKEN": "",
            **identity,
            "PATH": "/usr/bin:/bin",
            "OPKILN_URL": server.url.rstrip("/"),
            "PRODUCT": "camera",
            "RUNNER_TEMP": str(checkout),
            "GITHUB_PATH": "path",
            "GITHUB_STEP_SUMMARY": "gate.md",
            "GITHUB_REF": "refs/heads/main",
            "GITHUB_REF_NAME": "v1",
            "GITHUB_SHA": commit,
            "CI_COMMIT_SHA": commit,
            "CI_COMMIT_BRANCH": "main",
            "CI_COMMIT_TAG": "v1",
            "APP_CHANGES": str(app_changes).lower(),
            "CI_MERGE_REQUEST_LABELS": "models,app-changes" if app_changes else "no-app-changes",
        }
        script = "\n".join(commands).replace("x86-64-v3", TARGET)
        done = subprocess.run(
            ["bash", "-ec", script], cwd=checkout, env=variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return checkout

    run("sync", newer)
    assert provider.url in server.text("history", "-p", "camera")
    run("sync", older)
    with tarfile.open(run("release", older) / "libopkiln.tar") as artifact:
        assert artifact.getmember("libopkiln/bin/opkiln-run").mode & 0o100
    assert "Mul" in server.text("config", "-p", "camera") and "Add" not in server.text(
        "config", "-p", "camera"
    )
    assert "Add" in server.text("config", "--release", "camera@v1")
    assert "| The models |" in (run("gate", older) / "gate.md").read_text()
    assert "Mul" in (run("gate", newer, status=1) / "gate.md").read_text()

    save(
        repository.folder / "models/model.onnx",
        "g (float[4] image) => (float[4] y) { y = Add(image, image) }",
    )
    repository.git("commit", "-am", "Rename the input")
    renamed = repository.git("rev-parse", "HEAD")
    assert "image" in (run("gate", renamed, status=1) / "gate.md").read_text()
    run("gate", renamed, app_changes=True)


def test_an_upload_that_expects_another_revision_changes_nothing(server, tmp_path):
    assert server.text("revision", "-p", "camera") == "0\n"
    server.upload("camera", "--expect-revision", 0, binary(tmp_path / "a.onnx"))
    late = ["upload", "-p", "camera", "--sync", "--expect-revision", 0, binary(tmp_path / "b.onnx", "Mul")]
    assert "revision 1" in server.refusal(*late)
    assert [member["name"] for member in server.json("members", "-p", "camera")["members"]] == ["a.onnx"]


@pytest.mark.deep
def test_actionlint_accepts_the_workflows():
    workflows = [ROOT / "deploy/ci/github-actions.yml", *ROOT.glob(".github/workflows/*.yml")]
    subprocess.run([FOLDER / "tools/bin/actionlint", *workflows], check=True)
