"""The gate and the library agree on the conformance cases, and on seeded changes of them."""

import contextlib
import hashlib
import multiprocessing
import re
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field

import numpy as np
import onnx
import pytest

from conformance import onnx_runtime
from libopkiln import Refusal, Session
from mutations import MUTATIONS, Subject

# How a run words what the library lacks, unlike what is wrong with the data.
LACK = re.compile(
    r"no kernel|not supported|built without|at most \d+ axes|input \d+ is \w+, not|must be bool"
)
# Shapes that ONNX forbids. ONNX Runtime does not check these, and reads what it finds.
UNCHECKED_THERE = re.compile(
    r"a bias or a scale must have|the number of blocks does not match|a cache needs keys and values of one"
    r"|\(MeanVarianceNormalization\): axis|does not split into \d+ heads|X and R need three axes"
    r"|MatMul\w*\): shape .* does not broadcast|does not fit K, N, bits|coefficients do not fit the input"
    r"|a collected output changes its shape|needs a real signal|the window is larger than the padded input"
    r"|hidden_size does not match R|\(LSTM\): input [12] has shape|zero points do not fit the weights"
    r"|\(GroupQueryAttention\): input [78] has shape"
)
MODELS_PER_CALL = 500


@dataclass
class Mutant:
    label: str
    content: bytes
    feeds: dict
    reasons: list = field(default_factory=list)
    is_doubted: bool = False


def mutants_of(recorded_runs, cases_per_operator):
    """Each has a seed of its own, so that one operator's cases do not change the mutants of another."""
    by_operators = defaultdict(list)
    for content, [(feeds, _), *_] in recorded_runs.items():
        graph = onnx.load_from_string(content).graph
        if graph.node and all(isinstance(value, np.ndarray) for value in feeds.values()):
            by_operators[graph.node[-1].op_type].append((content, feeds))
    for operator, cases in by_operators.items():
        for number, mutate in enumerate(MUTATIONS * cases_per_operator):
            rng = np.random.default_rng([number, *operator.encode()])
            subject = Subject(*cases[rng.integers(len(cases))], rng)
            with contextlib.suppress(LookupError):
                mutate(subject)
                yield Mutant(f"{subject.node.op_type}, {mutate.__name__}", subject.content(), subject.feeds)


def ask_gate(stub, api, product, mutants):
    """A file that the server cannot read at all has that for its reason."""
    digests = [hashlib.sha256(mutant.content).hexdigest() for mutant in mutants]
    members = [
        {"name": f"{i}.onnx", "digest": digests[i], "size": len(mutant.content)}
        for i, mutant in enumerate(mutants)
    ]
    parts = [api.usage.CheckRequest(header={"product": product, "members": members})]
    for digest, mutant in dict(zip(digests, mutants, strict=True)).items():
        parts.append(api.usage.CheckRequest(chunk={"digest": digest, "data": mutant.content}))
    try:
        response = stub.Check(iter(parts))
    except api.Error as error:
        assert error.code().name == "INVALID_ARGUMENT", error
        if len(mutants) == 1:
            mutants[0].reasons.append(error.details())
            return
        ask_gate(stub, api, product, mutants[: len(mutants) // 2])
        ask_gate(stub, api, product, mutants[len(mutants) // 2 :])
        return
    for miss in response.verdicts[0].misses:
        mutants[int(miss.model.split(".")[0])].reasons.append(miss.reason)
    for warning in response.warnings:
        mutants[int(warning.split(".")[0])].is_doubted |= "the file does not tell" in warning


def refusal_by_library(mutant):
    """The phase and the message, or None."""
    phase = "load"
    try:
        with Session(mutant.content) as session:
            phase = "run"
            session.run(mutant.feeds)
    except Refusal as refusal:
        return phase, str(refusal)
    return None


def runs_in_this_process(content, feeds):
    with contextlib.suppress(Exception):
        return bool(onnx_runtime(onnx.load_from_string(content)).run(None, feeds))
    return False


class OnnxRuntime:
    """In a process of its own, as some invalid models crash it."""

    def __init__(self):
        self.pool = None

    def runs(self, mutant):
        self.pool = self.pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        try:
            return self.pool.submit(runs_in_this_process, mutant.content, mutant.feeds).result()
        except BrokenProcessPool:
            self.pool = None
            return False


def disagreement(mutant, refusal, oracle):
    if mutant.reasons:
        return None if refusal else f"it runs, but the gate says: {mutant.reasons[0]}"
    if refusal is None or mutant.is_doubted:
        return None
    phase, message = refusal
    if phase == "load" or LACK.search(message):
        return f"it fits, but does not {phase}: {message}"
    return (
        f"it fits, and ONNX Runtime runs it, but: {message}"
        if not UNCHECKED_THERE.search(message) and oracle.runs(mutant)
        else None
    )


@pytest.mark.parametrize("cases_per_operator", [1, pytest.param(12, marks=pytest.mark.deep)])
def test_the_gate_and_the_library_agree(server, api, product, recorded_runs, tmp_path, cases_per_operator):
    (config := tmp_path / "all.config").write_text("!no_ops_specified_means_all_ops_are_required\n")
    server.upload(product, config)
    mutants = list(mutants_of(recorded_runs, cases_per_operator))
    stub, oracle, outcomes, faults = api.connect(server.address), OnnxRuntime(), Counter(), set()
    for start in range(0, len(mutants), MODELS_PER_CALL):
        ask_gate(stub, api, product, mutants[start : start + MODELS_PER_CALL])
    for number, mutant in enumerate(mutants):
        refusal = refusal_by_library(mutant)
        outcomes[refusal and refusal[0]] += 1
        if fault := disagreement(mutant, refusal, oracle):
            (tmp_path / f"{number}.onnx").write_bytes(mutant.content)
            faults.add(f"{mutant.label}: {fault} ({number}.onnx)")
    assert not faults, f"in {tmp_path}:\n" + "\n".join(sorted(faults))
    assert min(outcomes["load"], outcomes[None]) > len(mutants) / 10
