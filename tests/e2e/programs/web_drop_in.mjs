// Tests of onnxruntime.mjs, for Node's runner. test_browser.py installs the bundle's lib/ as onnxruntime-web.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import whole, { env, InferenceSession, Tensor } from "onnxruntime-web";
import * as wasmOnly from "onnxruntime-web/wasm";

const read = (name) => fs.readFileSync(name);
const ones = (rows) => ({ x: new Tensor("float32", Array(rows * 256).fill(1), [rows, 256]) });
const [expected] = JSON.parse(read("dense.json"));

async function check(session) {
  const { y } = await session.run(ones(1));
  assert.ok(y instanceof Tensor && Math.abs((await y.getData())[0] - expected) < 1e-3);
}

test("every entry is the same module", () => {
  assert.equal(whole.Tensor, wasmOnly.Tensor);
});

test("a model comes as a path, as bytes, or as a part of a buffer", async () => {
  const model = read("dense.onnx"), externalData = [{ path: "dense.data", data: read("dense.data") }];
  await check(await InferenceSession.create("dense.onnx", { externalData: ["dense.data"] }));
  await check(await InferenceSession.create(model, { externalData }));
  await check(await InferenceSession.create(Uint8Array.of(9, ...model, 9).buffer, 1, model.length, { externalData }));
});

test("what an app says of ONNX Runtime's own files does no harm", async () => {
  for (const wasmPaths of ["absent/", { wasm: "absent/ort-wasm-simd-threaded.wasm" }]) {
    Object.assign(env.wasm, { wasmPaths, wasmBinary: Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0).buffer, numThreads: 2 });
    await check(await InferenceSession.create("dense.onnx"));
  }
  env.wasm = {};
});

test("a prefix leads to the module where a bundler has left it behind", async () => {
  fs.mkdirSync("moved");
  for (const name of ["opkiln.mjs", "onnxruntime.mjs"]) fs.copyFileSync(`lib/${name}`, `moved/${name}`);
  const moved = await import("./moved/onnxruntime.mjs");
  await assert.rejects(moved.InferenceSession.create("dense.onnx"), /opkiln.wasm/);
  Object.assign(moved.env.wasm, { wasmPaths: "lib/", numThreads: 1 });
  await check(await moved.InferenceSession.create("dense.onnx"));
});

test("a list of providers needs one of ours", async () => {
  await check(await InferenceSession.create("dense.onnx", { executionProviders: [{ name: "webnn" }, "wasm"] }));
  await assert.rejects(InferenceSession.create("dense.onnx", { executionProviders: ["webgpu"] }), /'wasm' and 'cpu', and not webgpu/);
});

test("metadata and free dimensions", async () => {
  const open = await InferenceSession.create("dense.onnx");
  assert.deepEqual([open.inputNames, open.outputNames], [["x"], ["y"]]);
  assert.deepEqual(open.outputMetadata, [{ name: "y", isTensor: true, type: "float32", shape: ["rows", 256] }]);
  const fixed = await InferenceSession.create("dense.onnx", { freeDimensionOverrides: { rows: 1 } });
  assert.deepEqual(fixed.inputMetadata[0].shape, [1, 256]);
  await assert.rejects(fixed.run(ones(2)), /'rows' is fixed at 1/);
  await check(fixed);
});

test("every type goes in and out, and fetches choose", async () => {
  const session = await InferenceSession.create("types.onnx"), feeds = {};
  for (const { name, type } of session.inputMetadata) {
    const special = { string: ["\ufeffgrüß 😀", ""], float16: Uint16Array.of(0x3c00, 0), int4: Int8Array.of(-15), uint4: Uint8Array.of(33) };
    feeds[name] = new Tensor(type, special[type] ?? [1, 0], [2]);
  }
  assert.equal(session.inputNames.length, 15);
  const outputs = await session.run(feeds, { tag: "options" });
  for (const name of session.inputNames) assert.deepEqual(outputs[`same_${name}`], feeds[name]);

  assert.deepEqual(Object.keys(await session.run(feeds, ["same_bool"])), ["same_bool"]);
  const room = new Tensor(new Int32Array(2)), some = await session.run(feeds, { same_int32: room, same_int8: null });
  assert.deepEqual([Object.keys(some), [...room.data]], [["same_int32", "same_int8"], [1, 0]]);
  assert.equal(some.same_int32, room);
  await assert.rejects(session.run(feeds, ["absent"]), /no output 'absent'/);
  await assert.rejects(session.run(feeds, { same_int8: room }), /'same_int8' is int8\[2\]/);
});

test("tensors", () => {
  assert.deepEqual([[true], ["a"], new BigInt64Array(1), new Uint8ClampedArray(1)].map((x) => new Tensor(x).type), ["bool", "string", "int64", "uint8"]);
  const tensor = new Tensor("int64", [1, 2n, 3, 4]).reshape([2, 2]);
  assert.deepEqual([tensor.dims, tensor.size, tensor.location, tensor.data[1]], [[2, 2], 4, "cpu", 2n]);
  tensor.dispose();
  assert.throws(() => tensor.data, /disposed/);
  assert.throws(() => new Tensor("float32", [1], [2]), /does not match/);
  assert.throws(() => new Tensor("float32", new Int32Array(1)), /Float32Array/);
  assert.throws(() => new Tensor("float32", [], [-1]), /dims/);
});

test("bad feeds reject, and the session lasts until it is released", async () => {
  const session = await InferenceSession.create("dense.onnx");
  await assert.rejects(session.run({}), /input 'x' is missing/);
  await assert.rejects(session.run({ z: ones(1).x }), /no input 'z'/);
  await assert.rejects(session.run({ x: [1] }), /'x' is not a Tensor/);
  await assert.rejects(session.run({ x: new Tensor(new Int32Array(256), [1, 256]) }), /the model wants float/);
  await assert.rejects(session.run({ x: ones(1).x.reshape([256, 1]) }), /has shape/);
  await assert.rejects(session.run(ones(1), { terminate: true }), /terminated/);
  await check(session);
  await session.release();
  await assert.rejects(session.run(ones(1)), /closed/);
});
