"""Our ONNX Runtime exports, judged by its own tools."""

import itertools
import json

import grpc
import pytest
from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from onnxruntime.tools.convert_onnx_models_to_ort import OptimizationStyle, convert_onnx_models_to_ort
from onnxruntime.tools.ort_format_model import operator_type_usage_processors as stock_tracking

import optimizable_models
from stock_tools import LEVELS, Parsed, converted, statements, written_config

TYPES = sorted(stock_tracking.FbsTypeInfo.tensordatatype_to_string.values())
TRIPLES = list(itertools.product(["int64_t", "float"], ["float", "std::string"], ["int32_t", "int64_t"]))
PROCESSORS = stock_tracking._create_operator_type_usage_processors()


@pytest.mark.parametrize("name", optimizable_models.MODELS)
def test_a_config_from_onnx_loses_nothing_at_any_level(server, product, tmp_path, name):
    model = optimizable_models.write(name, tmp_path)
    server.upload(product, model)
    for level in LEVELS:
        forms = [converted(model, level), converted(model, level, qdqisint8allowed="1")]
        needed = Parsed(written_config(forms, tmp_path), tmp_path)
        ours = Parsed(server.text("config", "--product", product, "--ort-optimization", level), tmp_path)
        assert not ours.loses(needed), level
        assert needed.types.keys() <= ours.types.keys(), "an operator was left without types"


def test_config_and_header_of_ort_files_equal_the_stock_ones(server, product, tmp_path):
    models = [optimizable_models.write(name, tmp_path) for name in optimizable_models.MODELS]
    files = [converted(model, level) for model in models for level in ("none", "all")]
    server.upload(product, *files)
    stock = written_config(files, tmp_path)
    assert statements(server.text("config", "--product", product, "--stock")) == statements(stock)
    assert (
        statements(server.text("header", "--product", product, "--stock")) == Parsed(stock, tmp_path).header
    )
    assert "nchwc" not in stock or "only on CPUs like" in server.call("config", "--product", product).stderr


def test_saved_optimizations_cover_what_they_become(server, product, tmp_path):
    model = optimizable_models.write("quantized", tmp_path)
    styles = [OptimizationStyle.Fixed, OptimizationStyle.Runtime]
    convert_onnx_models_to_ort(model, optimization_styles=styles, target_platform="arm")
    server.upload(product, tmp_path / "quantized.with_runtime_opt.ort")
    needed = Parsed(written_config([tmp_path / "quantized.ort"], tmp_path), tmp_path)
    assert Parsed(server.text("config", "--product", product, "--stock"), tmp_path).loses(needed)
    assert not Parsed(server.text("config", "--product", product), tmp_path).loses(needed)


def typed_entry(processor, number):
    """Limits each argument that the stock tools track, to types that differ from one operator to the next."""
    if processor.optype == "OneHot":
        return json.dumps({"custom": TRIPLES[1:6:2]})
    sides = {"inputs": processor._input_types, "outputs": processor._output_types}
    lists = {
        side: {index: TYPES[(number + index) % 5 :: 5] for index in indexes}
        for side, indexes in sides.items()
    }
    return json.dumps({side: found for side, found in lists.items() if found})


@pytest.mark.parametrize(
    "global_list", ["", "!globally_allowed_types;float,int32_t,int64_t,std::string,uint8_t\n"]
)
def test_needed_agrees_with_the_stock_filter(server, product, tmp_path, global_list):
    assert len(PROCESSORS) == 88
    lines = [
        f"{it.domain};13;{it.optype}{'' if global_list else typed_entry(it, number)}\n"
        for number, it in enumerate(PROCESSORS.values())
    ]
    (tmp_path / "all.config").write_text(global_list + "".join(lines) + "ai.onnx;13;Erf\n")
    server.upload(product, tmp_path / "all.config")
    stock = Parsed((tmp_path / "all.config").read_text(), tmp_path)
    assert statements(server.text("header", "--product", product, "--stock")) == stock.header

    # Some 1,600 questions are asked over one connection.
    with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as channel:
        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        messages = [pool.FindMessageTypeByName(f"opkiln.v1.Needed{side}") for side in ("Request", "Response")]
        request, response = map(message_factory.GetMessageClass, messages)
        ask = channel.unary_unary("/opkiln.v1.Opkiln/Needed", request.SerializeToString, response.FromString)
        for key in [*PROCESSORS, "ai.onnx:Erf"]:
            domain, op = key.split(":")
            if op.startswith(("Random", "Multinomial", "ConstantOfShape")):
                continue  # They have no typed registration, and the stock filter raises if it is asked.
            for name in ["_".join(triple) for triple in TRIPLES] if op == "OneHot" else TYPES:
                token = name.replace("std::", "")
                answer = ask(request(products=[product], op=key, type=token, options={"stock": True}))
                assert answer.needed == stock.filter.is_typed_registration_needed(domain, op, token), (
                    key,
                    token,
                )
