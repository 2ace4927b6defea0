"""A file system layer that knows, after each write of a server, what a loss of power could leave.

It promises no more than POSIX: a file's content lasts once the file is synced, and its name once its folder
is. Whatever else was written may be there or not.
"""

import os
import socket
import subprocess
import threading
import uuid
from pathlib import Path

CATALOG = "catalog.sqlite"
# For each kind of loss, whether a folder's unsynced names, or a file's unsynced content, got to the disk.
LOSSES = {
    "all": lambda path, is_folder: False,
    "contents": lambda path, is_folder: is_folder,
    "all but the catalog": lambda path, is_folder: path.name.startswith(CATALOG),
    "the catalog alone": lambda path, is_folder: not path.name.startswith(CATALOG),
}


class VolatileDisk:
    """Give `launcher` to the server. An image of the disk is a set of paths with their contents."""

    def __init__(self, folder, data):
        self.data, self.images = data, None
        self.synced = {}  # By inode: a file's bytes, or a folder's inodes by name.
        self.open_files = {}  # So that no inode is used again.
        self.lock = threading.Lock()
        data.mkdir(parents=True)
        library, name = folder / "write_barrier.so", uuid.uuid4().hex
        source = Path(__file__).parent / "programs/write_barrier.c"
        subprocess.run(["gcc", "-shared", "-fPIC", "-Wall", "-Werror", source, "-o", library], check=True)
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.launcher = [
            "/usr/bin/env",
            f"LD_PRELOAD={library}",
            f"ASAN_OPTIONS={sanitizer}",
            f"WRITE_BARRIER={name}",
            f"WRITE_BARRIER_FOLDER={data}",
        ]
        self.barrier = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.barrier.bind("\0" + name)
        self.barrier.listen()
        threading.Thread(target=self.follow, daemon=True).start()

    def follow(self):
        while True:
            with self.barrier.accept()[0] as server, self.lock:
                event, path = server.recv(8192).decode().split(" ", 1)
                if event == "sync":
                    inode = self.inode_of(Path(path))
                    self.synced[inode] = self.present(inode)
                if self.images is not None:
                    self.images |= {
                        self.image(loss): f"{loss} lost after the {event} of {path}" for loss in LOSSES
                    }

    def sync_all(self):
        """For what was put in the folder before the server's start."""
        for inode in map(self.inode_of, [self.data, *self.data.rglob("*")]):
            self.synced[inode] = self.present(inode)

    def inode_of(self, path):
        inode = path.stat().st_ino
        if inode not in self.open_files:
            self.open_files[inode] = os.open(path, os.O_RDONLY), path, path.is_dir()
        return inode

    def present(self, inode):
        file, path, is_folder = self.open_files[inode]
        if not is_folder:
            return os.pread(file, os.fstat(file).st_size, 0)
        # A start needs neither of these.
        return {
            each.name: self.inode_of(each)
            for each in path.iterdir()
            if not each.name.endswith(("scratch", "-shm"))
        }

    def image(self, loss):
        def files(inode, path):
            is_folder = self.open_files[inode][2]
            survives = LOSSES[loss](path, is_folder)
            content = self.present(inode) if survives else self.synced.get(inode, {} if is_folder else b"")
            if not is_folder:
                return [(path, content)]
            return [file for name, child in content.items() for file in files(child, path / name)]

        return frozenset(files(self.inode_of(self.data), Path()))

    def during(self, action):
        """The images that a loss during `action` could leave, and one after it; each with its cause."""
        with self.lock:
            self.images = {}
        action()
        with self.lock:
            images, self.images = self.images, None
            return images, {self.image(loss): f"{loss} lost after the answer" for loss in LOSSES}
