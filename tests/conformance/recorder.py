"""A pytest plugin that writes down each model that the tests run, with the feeds and the outputs."""

import pickle
from collections import defaultdict
from pathlib import Path

import pytest

from libopkiln import Session

RUNS = defaultdict(list)


def pytest_addoption(parser):
    parser.addoption("--record-to", type=Path)


@pytest.fixture(autouse=True)
def record_runs(monkeypatch):
    open_session, run = Session.__init__, Session.run

    def opened(session, model, *rest, **named):
        open_session(session, model, *rest, **named)
        session.model = model

    def ran(session, feeds):
        outputs = run(session, feeds)
        RUNS[session.model].append((feeds, outputs))
        return outputs

    monkeypatch.setattr(Session, "__init__", opened)
    monkeypatch.setattr(Session, "run", ran)


def pytest_sessionfinish(session):
    session.config.getoption("--record-to").write_bytes(pickle.dumps(dict(RUNS)))
