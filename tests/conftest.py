import itertools

import pytest

import clients
import toolchains
import web_fleet
from device_models import write_cases
from generated_api import Api
from harness import Server, wait_until

_product_numbers = itertools.count()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server for all tests that only need products of their own."""
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture
def own_server(tmp_path):
    """An empty server, for a test that looks at the fleet or restarts it."""
    with Server(tmp_path / "server") as running:
        # Until then it has files and processes of its own.
        wait_until(lambda: "passed its self-test" in running.log)
        yield running


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    """Python's messages and stub, generated from proto/."""
    return Api(tmp_path_factory.mktemp("api"))


@pytest.fixture(params=[clients.Command, clients.Python])
def either_client(request, server, api):
    return request.param(server)


@pytest.fixture
def product():
    """A name that no product has yet."""
    return f"product-{next(_product_numbers)}"


@pytest.fixture(scope="session")
def web(tmp_path_factory):
    """A server with HTTP and a small fleet, which tests only read."""
    with Server(tmp_path_factory.mktemp("web"), *web_fleet.HTTP) as running:
        web_fleet.fill(running)
        yield running


@pytest.fixture(scope="session")
def cases(tmp_path_factory):
    """A few models that use each microkernel."""
    return write_cases(tmp_path_factory.mktemp("cases"))


@pytest.fixture(scope="session")
def device_server(cases, tmp_path_factory):
    """A server with every toolchain, and the cases as one product."""
    with toolchains.server_for_all_targets(tmp_path_factory.mktemp("devices")) as running:
        running.upload(toolchains.PRODUCT, *(case.path for case in cases))
        yield running


@pytest.fixture(scope="session")
def wine(tmp_path_factory):
    with toolchains.running_wine(tmp_path_factory.mktemp("wine")) as words:
        yield words
