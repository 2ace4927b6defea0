"""The command and the Python package behind one face, for tests that hold both to the same."""

import json
import subprocess
import warnings

from google.protobuf.json_format import MessageToDict

import opkiln
from harness import BIN


class RefusalError(Exception):
    pass


class Command:
    def __init__(self, server):
        self.server = server

    def _call(self, *words, no_weights=False):
        command = [BIN / "opkiln", *words, "--json", *["--no-weights"] * no_weights]
        done = subprocess.run(command, env=self.server.environment, capture_output=True, text=True)
        if done.returncode == 2:
            raise RefusalError(done.stderr)
        answer = json.loads(done.stdout)
        assert done.returncode == (0 if answer.get("fits", True) else 1)
        return answer

    def upload(self, product, *paths, no_weights=False):
        return self._call("upload", "-p", product, *paths, no_weights=no_weights)

    def check(self, subject, *paths, no_weights=False, app_changes=False):
        words = ["--release" if "@" in subject else "-p", subject, *["--app-changes"] * app_changes]
        return self._call("check", *words, *paths, no_weights=no_weights)


class Python:
    def __init__(self, server):
        self.server = server

    def _call(self, method, *arguments, **options):
        try:
            with opkiln.Client(self.server.address) as client, warnings.catch_warnings(action="ignore"):
                answer = getattr(client, method)(*arguments, **options)
        except opkiln.Error as error:
            raise RefusalError(str(error)) from None
        return MessageToDict(
            answer, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )

    def upload(self, *arguments, **options):
        return self._call("upload", *arguments, **options)

    def check(self, *arguments, **options):
        return self._call("check", *arguments, **options)
