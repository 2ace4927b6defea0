"""The WebAssembly bundle in Node and Chromium: both APIs, threads, a worklet, and the runner."""

import contextlib
import functools
import http.server
import json
import shutil
import subprocess
import threading

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import browser
import examples
from foreign_apps import PROGRAMS
from harness import ROOT, Server
from tiny_models import manifest

pytestmark = pytest.mark.deep

PRODUCT = "page"
TYPES = ["FLOAT", "DOUBLE", "FLOAT16", "BOOL", "STRING"]
TYPES += [f"{sign}INT{bits}" for sign in ["", "U"] for bits in [4, 8, 16, 32, 64]]
# As docs/browser.md gives them.
TRANSFORMERS_PINS = ["Resize:float", "MatMul:float", "STFT:float", "DFT:float", "TopK:float", "Slice:float"]


def of_every_type():
    def values(prefix):
        return [
            helper.make_tensor_value_info(prefix + t.lower(), getattr(TensorProto, t), [2]) for t in TYPES
        ]

    nodes = [helper.make_node("Identity", [t.lower()], [f"same_{t.lower()}"]) for t in TYPES]
    graph = helper.make_graph(nodes, "types", values(""), values("same_"))
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("models"), np.random.default_rng(5)
    shapes = {"v": (256, 256), "b": (256,), "w": (256, 256)}
    v, b, w = (random.normal(0, 0.1, shape).astype(np.float32) for shape in shapes.values())
    graph = "dense (float[rows,256] x) => (float[rows,256] y) { h = Gemm(x, v, b)  y = MatMul(h, w) }"
    dense = examples.model(graph, v=v, b=b, w=w)
    onnx.save(dense, folder / "dense.onnx", save_as_external_data=True, location="dense.data")
    (folder / "dense.json").write_text(json.dumps(((v.sum(0) + b) @ w).tolist()))
    graph = "sum (float[128] x, float[128] state) => (float[128] next) { next = Add(x, state) }"
    onnx.save(examples.model(graph), folder / "sum.onnx")
    onnx.save(of_every_type(), folder / "types.onnx")
    onnx.save(examples.digits(), folder / "digits.onnx")
    return folder


@pytest.fixture(scope="module")
def server(models, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        running.upload(PRODUCT, models)
        yield running


@pytest.fixture(scope="module")
def bundle(server, models):
    """With the models and the programs in it, and installed as a package."""
    folder = server.build(PRODUCT, "--api", "onnxruntime", "--verify", target="wasm32")
    for path in [*models.iterdir(), *PROGRAMS.glob("web_*.mjs")]:
        shutil.copy(path, folder)
    shutil.copytree(folder / "lib", folder / "node_modules/onnxruntime-web")
    return folder


@contextlib.contextmanager
def page_of(folder, is_isolated=False):
    class Handler(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            if is_isolated:
                self.send_header("Cross-Origin-Opener-Policy", "same-origin")
                self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
            super().end_headers()

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site, browser.chromium() as chromium:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page, complaints = chromium.new_page(), []
        page.on("console", lambda message: message.type == "warning" and complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        try:
            yield page
        finally:
            site.shutdown()
        assert complaints == []


@pytest.mark.parametrize("program", ["web_api.mjs", "web_drop_in.mjs"])
def test_in_node(bundle, program):
    done = subprocess.run(["node", program], cwd=bundle, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_drop_in_is_small(bundle):
    library = manifest(bundle)["library"]
    assert 0 < library["drop_in_bytes"] - library["bytes"] <= 10_000


def test_the_drop_ins_declarations_compile(bundle):
    (bundle / "app.mts").write_text("""
        import * as ort from "onnxruntime-web/wasm";
        const session: ort.InferenceSession = await ort.InferenceSession.create("m", { logId: "" });
        const x = new ort.Tensor(Float32Array.of(1), [1]), numbers: Float32Array = x.data;
        const outputs: ort.InferenceSession.ReturnType = await session.run({ x }, ["y"]);
        export const y: ort.Tensor = outputs.y;
        // @ts-expect-error
        new ort.Tensor("float", numbers);""")
    flags = ["--strict", "--noEmit", "--module", "node16", "--target", "es2022"]
    subprocess.run(["tsc", *flags, bundle / "app.mts"], check=True)


@pytest.mark.parametrize("is_isolated", [False, True])
def test_the_example(bundle, is_isolated, tmp_path):
    site = shutil.copytree(ROOT / "examples/web", tmp_path / "site")
    shutil.copytree(bundle / "lib", site / "libopkiln/lib")
    shutil.copy(bundle / "digits.onnx", site)
    image = np.zeros((1, 1, 28, 28), np.float32)
    image[..., 11:13, 9:11] = 1
    [expected] = onnxruntime.InferenceSession(site / "digits.onnx").run(None, {"image": image})[0]
    with page_of(site, is_isolated) as page:
        page.hover("canvas", position={"x": 95, "y": 125})
        page.mouse.down()
        page.hover("canvas", position={"x": 105, "y": 125})
        page.mouse.up()
        for api in ["opkiln", "onnxruntime"]:
            page.wait_for_function("(api) => /[1-9a-z]/.test(document.getElementById(api).value)", arg=api)
            np.testing.assert_allclose(np.float32(page.inner_text(f"#{api}").split()), expected, atol=1e-3)


@pytest.mark.parametrize("is_isolated", [False, True])
def test_a_page_has_threads_if_it_is_isolated(bundle, is_isolated):
    script = """async () => {
        const session = await (await import("./lib/opkiln.mjs")).open("dense.onnx", { threads: 3 });
        const x = { dims: [2000, 256], data: new Float32Array(2000 * 256).fill(1) };
        for (let i = 0; i < 5; ++i) await new Promise((wake) => setTimeout(wake, 20, session.run({ x })));
        return [session.threads, [...session.run({ x }).y.data.subarray(-256)]];
    }"""
    with page_of(bundle, is_isolated) as page:
        threads, last_row = page.evaluate(script)
    assert threads == (3 if is_isolated else 1)
    np.testing.assert_allclose(last_row, json.loads((bundle / "dense.json").read_text()), atol=1e-3)


def test_an_audio_worklet(bundle):
    script = """async () => {
        const audio = new OfflineAudioContext(1, 10 * 128, 48000);
        await audio.audioWorklet.addModule("web_worklet.mjs");
        const wasm = await WebAssembly.compileStreaming(fetch("lib/opkiln.wasm"));
        const model = await (await fetch("sum.onnx")).arrayBuffer();
        const node = new AudioWorkletNode(audio, "sum", { processorOptions: { wasm, model } });
        const { data } = await new Promise((resolve) => (node.port.onmessage = resolve));
        const source = new ConstantSourceNode(audio, { offset: 0.5 });
        source.connect(node).connect(audio.destination);
        source.start();
        return [data, (await audio.startRendering()).getChannelData(0).at(-1)];
    }"""
    with page_of(bundle, is_isolated=True) as page:
        assert page.evaluate(script) == ["ready", 5]


def test_images_become_tensors_and_back(bundle):
    script = """async () => {
        const { Tensor } = await import("./lib/onnxruntime.mjs");
        const image = new ImageData(Uint8ClampedArray.of(255, 0, 51, 255, 0, 102, 0, 255), 2);
        const tensor = await Tensor.fromImage(image), again = await Tensor.fromImage(tensor.toDataURL());
        const blueFirst = await Tensor.fromImage(image, { tensorFormat: "BGR", norm: { mean: 1 } });
        return [tensor.dims, [...again.toImageData().data], [...blueFirst.data]];
    }"""
    with page_of(bundle) as page:
        dims, pixels, planes = page.evaluate(script)
    assert (dims, pixels, planes) == (
        [1, 3, 1, 2],
        [255, 0, 51, 255, 0, 102, 0, 255],
        [51, 0, 0, 102, 255, 0],
    )


def test_models_are_verified_on_the_module(bundle):
    verified = {each["model"]: (each["target"], each["depth"]) for each in manifest(bundle)["verified"]}
    assert verified["digits.onnx"] == verified["types.onnx"] == ("wasm32+onnxruntime", "DEPTH_RAN")
    assert verified["dense.onnx"][1] == "DEPTH_LOADED"


@pytest.mark.parametrize("error", [0, 1])
def test_samples_run_on_the_module(server, models, error, tmp_path):
    x = np.arange(128, dtype=np.float32)
    onnx.save_tensor(numpy_helper.from_array(x), tmp_path / "input_0.pb")
    onnx.save_tensor(helper.make_tensor("state", TensorProto.FLOAT, [128], x), tmp_path / "input_1.pb")
    onnx.save_tensor(numpy_helper.from_array(2 * x + error), tmp_path / "output_0.pb")
    words = ["check", "-p", PRODUCT, "--target", "wasm32", models / "sum.onnx", "--samples", tmp_path]
    [run] = server.json(*words, status=error)["verdicts"][0]["runs"]
    assert run["target"] == "wasm32"


def test_the_pins_for_transformers_js_cover_its_graphs(server, tmp_path):
    server.call("pin", "-p", "pinned", *TRANSFORMERS_PINS)
    resize = 'y = Resize <mode = "{}"> (x, "", "", s)'
    for signature, node in [
        *(("float[b,c,h,w] x, int64[4] s", resize.format(mode)) for mode in ["nearest", "linear", "cubic"]),
        ("float[] a, float[] b", "y = MatMul(a, b)"),
        ("float[b,n,c] x, int64 j, float[w] v, int64 l", "y = STFT <onesided = 1> (x, j, v, l)"),
        ("float[b,n,c] x", "y = DFT <onesided = 1> (x)"),
        ("float[] x, int64[1] k", "y, i = TopK(x, k)"),
        ("float[] x, int64[] s, int64[] e, int64[] a, int64[] t", "y = Slice(x, s, e, a, t)"),
    ]:
        onnx.save(examples.model(f"g ({signature}) => (float[] y) {{ {node} }}"), tmp_path / "g.onnx")
        server.call("check", "-p", "pinned", tmp_path / "g.onnx")


def test_custom_operators(server, tmp_path):
    (tmp_path / "scale.onnx").write_bytes(
        onnx.parser.parse_model("""<ir_version: 8, opset_import: ["" : 17, "org.example" : 1]>
            g (float[2] x) => (float[2] y) <float[2] scaled> {
                scaled = org.example.Scale <factor = 3.0, axes = [1, 2], mode = "süß"> (x, "", x)
                y = Add(scaled, x)
            }""").SerializeToString()
    )
    server.upload("custom", tmp_path / "scale.onnx")
    server.call("set", "-p", "custom", "--custom-ops", "org.example")
    shutil.copytree(server.build("custom", target="wasm32") / "lib", tmp_path / "lib")
    test_in_node(tmp_path, shutil.copy(PROGRAMS / "web_operators.mjs", tmp_path))
