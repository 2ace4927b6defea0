"""Asking a server's monitor."""

import http.client

MONITOR = ["--monitor", "127.0.0.1:0"]


def get(server, path):
    connection = http.client.HTTPConnection(server.monitor.removeprefix("http://"), timeout=60)
    connection.request("GET", path)
    response = connection.getresponse()
    return response.status, response.read().decode()


def metrics(server):
    samples = (line.split() for line in get(server, "/metrics")[1].splitlines() if not line.startswith("#"))
    return {name: float(value) for name, value in samples}
