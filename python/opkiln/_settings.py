"""The command's variables, read as the command reads them. An empty one is not set."""

import ipaddress
import os
import re

from opkiln._files import AnyPath
from opkiln.errors import Error

_YES = ("true", "on", "yes", "enable", "t", "y", "+")
_NO = ("", "false", "off", "no", "disable", "f", "n", "-")


def text(given: AnyPath | None, variable: str) -> str:
    return os.environ.get(variable, "") if given is None else os.fspath(given)


def flag(variable: str) -> bool:
    value = os.environ.get(variable, "").lower()
    if value in _YES or value in _NO:
        return value in _YES
    if not re.fullmatch(r"\s*[+-]?[0-9]+\s*", value):
        raise Error(f"{variable} must be 1 or 0, not {value!r}")
    return int(value) > 0


def number(variable: str, default: int, least: int) -> int:
    value = os.environ.get(variable) or str(default)
    if not re.fullmatch(r"\s*[0-9]+\s*", value) or int(value) < least:
        raise Error(f"{variable} must be a whole number of at least {least}, not {value!r}")
    return int(value)


def _first_set(*variables: str) -> str:
    return next(filter(None, map(os.environ.get, variables)), "")


def _matches(host: str, entry: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".lower().endswith(f".{entry}".lower())
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False


def _is_listed(host: str, hosts: str) -> bool:
    return hosts == "*" or any(_matches(host, it.strip(".[]")) for it in re.split(r"[, \t]", hosts))


def proxy_for(address: str) -> str:
    """Its URL, as curl would choose it; empty if there is none."""
    host = address.rpartition("/")[2].rsplit(":", 1)[0].strip(".[]")
    # A proxy's loopback is not this machine's.
    lists = "localhost,127.0.0.0/8,::1", _first_set("no_grpc_proxy", "no_proxy", "NO_PROXY")
    if any(_is_listed(host, it) for it in lists):
        return ""
    proxy = _first_set("grpc_proxy", "https_proxy", "HTTPS_PROXY", "http_proxy")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"
