"""A small fleet behind HTTP, for the tests of the downloads and of the page."""

import http.client
import json
from dataclasses import dataclass
from urllib.parse import urlsplit

import onnx

from harness import TARGET
from tiny_models import binary, custom

HTTP = ("--http", "127.0.0.1:0")
MARKUP = "<script>document.title='ran'</script><img src=x>"
ODD_NAME = f'{MARKUP} "é" & ?#%2F+=.onnx'


def fill(server):
    """`camera` has two releases and a library. `doorbell` has names that look like markup."""
    folder = server.folder / "models"
    server.upload("camera", binary(folder / "add.onnx"), "--author", "ci", "--label", "commit=4f2a9c1")
    server.call("release", "create", "camera@1.0", "--target", TARGET)
    server.upload("camera", binary(folder / "mul.onnx", "Mul", "double"))
    server.call("release", "create", "camera@1.1+rc", "--target", TARGET)
    server.call("budget", "--product", "camera", "--target", TARGET, "1MB")

    odd = onnx.load(binary(folder / "odd.onnx", "Mul", "double"))
    odd.graph.node[0].name = MARKUP
    onnx.save(odd, folder / "odd.onnx")
    server.upload("doorbell", folder / "odd.onnx", "--name", ODD_NAME, "--author", MARKUP)
    foreign = onnx.load(custom(folder / "custom.onnx"))
    foreign.graph.node[0].op_type = "<img/src=x>"
    onnx.save(foreign, folder / "custom.onnx")
    server.upload("doorbell", folder / "custom.onnx")


@dataclass
class Answer:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def fetch(server, path, headers=None, *, method="GET", status=200, tls=None, body=None):
    address = urlsplit(server.url).netloc
    connection = (
        http.client.HTTPSConnection(address, context=tls) if tls else http.client.HTTPConnection(address)
    )
    try:
        connection.request(method, "/" + path, body, headers or {})
        response = connection.getresponse()
        answer = Answer(response.status, response.headers, response.read())
    finally:
        connection.close()
    assert answer.status == status, answer.body
    return answer
