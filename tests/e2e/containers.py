"""Stands in for a container engine: roots come from debootstrap, and systemd-nspawn runs programs in them."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from harness import ROOT, wait_until

LOCAL_AUTHORITIES = "/usr/local/share/ca-certificates"
NSPAWN = ["systemd-nspawn", "--quiet", "--register=no", "--keep-unit", "--link-journal=no", "--console=pipe"]


def _run(*words, **options):
    return subprocess.run(list(map(str, words)), check=True, stdin=subprocess.DEVNULL, **options)


@dataclass
class Image:
    root: Path
    variables: dict = field(default_factory=dict)
    user: str = "0:0"
    entrypoint: list = field(default_factory=list)

    @classmethod
    def of_debian(cls, root):
        _run("debootstrap", "--variant=minbase", "bookworm", root)
        image = cls(root)
        # Behind a proxy with its own authority, downloads need the trust that the host has.
        if Path(LOCAL_AUTHORITIES).is_dir():
            shutil.copytree(LOCAL_AUTHORITIES, image.path(LOCAL_AUTHORITIES))
        return image

    def copy(self, root):
        _run("cp", "--archive", self.root, root)
        return Image(root)

    def path(self, inside):
        return self.root / inside.lstrip("/")

    def shell(self, command):
        """As root, and with the network, as a Dockerfile's RUN is."""
        _run("env", "SYSTEMD_NSPAWN_TMPFS_TMP=0", *NSPAWN, "-D", self.root, "sh", "-c", command)


def copy_checkout(destination):
    """What a fresh clone would hold, were all changes committed."""
    for name in _run("git", "-C", ROOT, "ls-files", capture_output=True, text=True).stdout.splitlines():
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, destination / name)


def build_stages(dockerfile, debian, folder):
    """Follows a Dockerfile, and gives its stages by name. The last one's is "image"."""
    stages = {}
    lines = dockerfile.read_text().replace("\\\n", "").splitlines()
    for line in filter(lambda line: line and not line.startswith("#"), lines):
        match shlex.split(line):
            case ["FROM", "debian:12-slim", *named]:
                name = named[-1] if named else "image"
                stage = stages[name] = debian.copy(folder / name)
            case ["COPY", ".", destination]:
                copy_checkout(stage.path(destination))
            case ["COPY", origin, pattern, destination]:
                (file,) = stages[origin.removeprefix("--from=")].root.glob(pattern.lstrip("/"))
                shutil.copy2(file, stage.path(destination))
            case ["RUN", *_]:
                stage.shell(line.removeprefix("RUN"))
            case ["ENV", *settings]:
                stage.variables |= dict(setting.split("=", 1) for setting in settings)
            case ["USER", user]:
                stage.user = user
            case ["ENTRYPOINT", *_]:
                stage.entrypoint = json.loads(line.removeprefix("ENTRYPOINT"))
            case [instruction, *_]:
                assert instruction in ("VOLUME", "EXPOSE"), line
    return stages


class Container:
    """A running image, for `with`. Its only network is loopback, and it has `shared` as /shared."""

    def __init__(self, image, shared, *flags, mounts=None):
        """`flags` are systemd-nspawn's, and `mounts` maps paths inside to further files or folders."""
        self.image, self.shared = image, shared
        shared.chmod(0o777)
        self.words = [*NSPAWN, "-D", image.root, "--private-network", *flags]
        for inside, outside in {"/shared": shared, **(mounts or {})}.items():
            if outside.is_dir():
                image.path(inside).mkdir(exist_ok=True)
            else:
                image.path(inside).touch()
            self.words.append(f"--bind={outside}:{inside}")
        if "--boot" not in flags:
            self.words += ["sleep", "infinity"]
        self.background = []

    def __enter__(self):
        # Unlike a container engine, nspawn would mount a writable /tmp even on a read-only root.
        variables = os.environ | {"SYSTEMD_NSPAWN_TMPFS_TMP": "0"}
        self.nspawn = subprocess.Popen(list(map(str, self.words)), stdin=subprocess.DEVNULL, env=variables)
        wait_until(self._first_process)
        self.pid = self._first_process()
        return self

    def __exit__(self, *_):
        _run("kill", "-KILL", self.pid)
        for process in (*self.background, self.nspawn):
            process.wait(60)

    def _first_process(self):
        assert self.nspawn.poll() is None
        found = ["pgrep", "--parent", str(self.nspawn.pid), "--exact", "sleep|systemd"]
        return subprocess.run(found, capture_output=True, text=True).stdout.strip()

    def _inside(self, words, variables):
        user, group = self.image.user.split(":")
        settings = {"PATH": "/usr/local/bin:/usr/sbin:/usr/bin", **self.image.variables, **variables}
        enter = [
            "nsenter",
            "--target",
            self.pid,
            "--all",
            "--root",
            "--wd",
            "--setuid",
            user,
            "--setgid",
            group,
        ]
        clean = ["env", "--ignore-environment", "--chdir=/shared", *map("=".join, settings.items())]
        return [*enter, *clean, *map(str, words)]

    def attempt(self, *words, **variables):
        return subprocess.run(self._inside(words, variables), capture_output=True, text=True, timeout=900)

    def run(self, *words, **variables):
        done = self.attempt(*words, **variables)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def start(self, log, *words, **variables):
        with (self.shared / log).open("w") as output:
            self.background.append(
                subprocess.Popen(self._inside(words, variables), stdout=output, stderr=output)
            )
