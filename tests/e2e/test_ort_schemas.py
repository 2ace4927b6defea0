"""The gate refuses a node for its attributes and its numbers of arguments just where ONNX Runtime does."""

import random
import re

import onnx
import pytest
from onnx import TensorProto, helper
from packages import python_with

import generated_models
from harness import ROOT
from tiny_models import save

LOADER = ROOT / "tests/e2e/programs/load_models.py"
# What ONNX's checker says of a node that breaks its schema.
COMPLAINT = re.compile(
    "Unrecognized attribute|Mismatched attribute type|Required attribute|not in range|is marked single"
    "|No Op registered|is deprecated"
)


def changed(node, chance):
    match chance.randrange(6):
        case 0:
            node.attribute.append(helper.make_attribute("stray", 1))
        case 1 if node.attribute:
            name = node.attribute.pop().name
            node.attribute.append(helper.make_attribute(name, chance.choice([1, [1], 1.0, "a"])))
        case 2 if node.attribute:
            node.attribute.pop()
        case 3:
            node.input.extend([""] * chance.randint(1, 3))
        case 4:
            node.output.extend(["", ""])


@pytest.mark.parametrize(
    "release",
    ["1.26.0", *(pytest.param(it, marks=pytest.mark.deep) for it in ("1.17.3", "1.21.1", "1.32.0"))],
)
def test_each_operator_with_a_slip_or_in_another_opset(own_server, tmp_path, release):
    chance, newest = random.Random(release), 20 if release == "1.17.3" else 22
    (folder := tmp_path / "models").mkdir()
    for op, example in generated_models.examples().items():
        for number, opset in enumerate([chance.randint(11, newest), newest, newest] * (op != "Constant")):
            model = generated_models.retyped(*example, TensorProto.FLOAT, opset)
            if number > 0:
                changed(model.graph.node[0], chance)
            onnx.save(model, folder / f"{op}_{number}.onnx")
    said = dict(line.split(":", 1) for line in python_with(release, LOADER, folder).splitlines())
    loaded = {name for name, complaint in said.items() if not complaint}
    refused = {name for name, complaint in said.items() if COMPLAINT.search(complaint)}

    own_server.upload("slips", folder)
    preview = own_server.json("upgrade", "-p", "slips", "--from", release, "--to", release, status=1)
    ours = {it["member"] for it in preview["unloadable"] if " refuses " in " ".join(it["reasons"])}
    assert not ours & loaded
    assert not {name: said[name] for name in refused - ours}
    assert min(len(loaded), len(refused)) > 150


def test_an_attribute_that_a_later_opset_made_an_input_does_not_fit(server, product, tmp_path):
    path = save(
        tmp_path / "mean.onnx", "g (float[2,3] x) => (float[2,1] y) { y = ReduceMean <axes = [1]> (x) }"
    )
    model = onnx.load(path)
    model.opset_import[0].version = 21
    onnx.save(model, path)
    assert "has no attribute 'axes'" in server.call("upload", "-p", product, path).stderr
    for flags in ([], ["--no-weights"]):
        verdict = server.text("check", "-p", product, "--ort-version", "1.32", *flags, path, status=1)
        assert "has no attribute 'axes'" in " ".join(verdict.split())
    assert "has no attribute" in server.text("upgrade", "-p", product, status=1)
    server.call("remove", "-p", product, path.name)
