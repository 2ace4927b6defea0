// Tests of opkiln.mjs, for Node's runner. test_browser.py puts this in a bundle, beside the models.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import v8 from "node:v8";

import { open } from "./lib/opkiln.mjs";

const read = (name) => fs.readFileSync(name);
const ones = (rows) => ({ x: { dims: [rows, 256], data: new Float32Array(rows * 256).fill(1) } });
const expected = JSON.parse(read("dense.json"));

function check(session, rows = 1) {
  const { y } = session.run(ones(rows));
  assert.deepEqual(y.dims, [rows, 256]);
  assert.ok(y.data.buffer instanceof ArrayBuffer);
  y.data.forEach((value, i) => assert.ok(Math.abs(value - expected[i % 256]) < 1e-3));
}

function inPieces(bytes, size) {
  const starts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => i * size);
  return new ReadableStream({
    pull: (stream) => starts.length > 0 ? stream.enqueue(bytes.subarray(starts[0], starts.shift() + size)) : stream.close(),
  });
}

test("external weights come from any source", async () => {
  const model = read("dense.onnx"), data = read("dense.data");
  for (const file of [data, new Blob([data]), new Response(data), inPieces(data, 997), "dense.data"]) {
    check(await open(inPieces(model, 50), { files: { "./dense.data": file } }));
  }
  check(await open("dense.onnx"));
  check(await open(new URL("dense.onnx", import.meta.url)));
});

test("a model from a URL brings its files", async () => {
  const site = http.createServer(({ url }, response) => {
    const name = url.replace("/models/", "");
    fs.existsSync(name) ? response.end(read(name)) : response.writeHead(404).end();
  });
  await new Promise((resolve) => site.listen(0, "127.0.0.1", resolve));
  const folder = `http://127.0.0.1:${site.address().port}/models`;
  try {
    check(await open(`${folder}/dense.onnx`));
    await assert.rejects(open(`${folder}/absent.onnx`), /cannot fetch .*absent.onnx: status 404/);
  } finally {
    site.close().closeAllConnections();
  }
});

test("bad files are refused with the cause", async () => {
  const other = await open("dense.onnx"), model = read("dense.onnx"), data = read("dense.data");
  await assert.rejects(open(model), /needs the external file 'dense.data'/);
  await assert.rejects(open(model, { files: { "dense.data": data.subarray(1) } }), /dense.data is too short/);
  await assert.rejects(open(model.subarray(0, 100)), /truncated/);
  await assert.rejects(open(7), /must be bytes/);
  await assert.rejects(open(model, { wasm: "dense.onnx" }), /not a WebAssembly module/);
  fs.writeFileSync("outside.onnx", Buffer.from(model.toString("latin1").replaceAll("dense.data", "../se.data"), "latin1"));
  await assert.rejects(open("outside.onnx"), /outside the model's folder/);
  check(other);
});

test("threads start where another module has made Node's Worker a global", async () => {
  globalThis.Worker = (await import("node:worker_threads")).Worker;
  const session = await open("dense.onnx", { threads: 2 });
  delete globalThis.Worker;
  assert.equal(session.threads, 2);
  check(session, 700);
  session.close();
});

for (const threads of [1, 3]) {
  test(`on ${threads} threads a session outlives its failures, until it is closed`, async () => {
    const session = await open("dense.onnx", { threads, maxMemory: 32 << 20 });
    assert.equal(session.threads, threads);
    assert.throws(() => session.run(ones(20_000)), /out of memory/);
    assert.throws(() => session.run({ x: { dims: [2, 128], data: new Float32Array(256) } }), /has shape/);
    assert.throws(() => session.run({ x: { dims: [0.5, 256], data: new Float32Array(128) } }), /dimension of 0.5/);
    assert.throws(() => session.run(ones(1), ["z"]), /no output 'z'/);
    for (const rows of [1, 700, 3, 2000]) check(session, rows);
    session.close();
    assert.throws(() => session.run(ones(1)), /closed/);
  });
}

test("dimensions have names", async () => {
  assert.deepEqual((await open("dense.onnx")).inputs, [{ name: "x", type: "float32", dims: [-1, 256], dimNames: ["rows", ""] }]);
});

test("a bound run carries a state, and makes no garbage", async () => {
  const session = await open("sum.onnx"), x = new Float32Array(128).fill(1), state = new Float32Array(128);
  const run = session.bind({ x: { dims: [128], data: x }, state: { dims: [128], data: state } }, { next: state });
  const young = () => v8.getHeapSpaceStatistics().find((space) => space.space_name === "new_space").space_used_size;
  for (let i = 0; i < 50_000; ++i) run();
  const growths = Array.from({ length: 9 }, () => {
    const before = young();
    for (let i = 0; i < 5000; ++i) run();
    return young() - before;
  });
  // Asking takes a few kilobytes, and the least object is of 16 bytes.
  assert.ok(growths.sort((a, b) => a - b)[4] < 5000 * 4, `${growths}`);
  assert.equal(state[5], 95_000);
  const wrong = session.bind({ x: { dims: [128], data: x }, state: { dims: [128], data: x } }, { next: new Float32Array(3) });
  assert.throws(wrong, /'next' needs 512 bytes in a Float32Array/);
});
