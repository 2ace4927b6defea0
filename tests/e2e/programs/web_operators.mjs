// Tests of custom operators, for Node's runner. test_browser.py puts this in a bundle, beside the model.
import assert from "node:assert/strict";
import { test } from "node:test";

import { open } from "./lib/opkiln.mjs";

const inputs = { x: { dims: [2], data: Float32Array.of(1, -2) } };
const openWith = (scale) => open("scale.onnx", { customOps: { "org.example:Scale": scale } });

test("a function serves a node", async () => {
  const session = await openWith(([x, absent], attributes) => {
    assert.deepEqual([absent, attributes], [null, { factor: 3, axes: [1, 2], mode: "süß" }]);
    return [{ ...x, data: x.data.map((value) => value * attributes.factor) }];
  });
  for (let i = 0; i < 2; ++i) assert.deepEqual([...session.run(inputs).y.data], [4, -8]);
});

test("its mistakes fail only that run", async () => {
  let scale;
  const session = await openWith((values) => scale(values));
  for (const [mistake, cause] of [
    [() => assert.fail("no luck"), /no luck/],
    [() => 5, /an array of tensors/],
    [() => [{ type: "float32", dims: [2], data: new Float32Array(1) }], /bytes/],
    [() => session.run(inputs), /its own session/],
  ]) {
    scale = mistake;
    assert.throws(() => session.run(inputs), cause);
  }
  scale = ([x]) => [x];
  assert.deepEqual([...session.run(inputs).y.data], [2, -4]);
});

test("a node without one is named", async () => {
  await assert.rejects(open("scale.onnx"), /Scale/);
});
