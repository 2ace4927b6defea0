// The same model through both APIs. An app needs only one.
import * as ort from "./libopkiln/lib/onnxruntime.mjs";
import { open } from "./libopkiln/lib/opkiln.mjs";

const DIMS = [1, 1, 28, 28];

const own = open("digits.onnx", { threads: 2 });
async function withOpkiln(data) {
  return (await own).run({ image: { dims: DIMS, data } }).scores.data;
}

ort.env.wasm.numThreads = 2;
const dropIn = ort.InferenceSession.create("digits.onnx", { executionProviders: ["wasm"] });
async function withOnnxRuntime(data) {
  const { scores } = await (await dropIn).run({ image: new ort.Tensor("float32", data, DIMS) });
  return scores.data;
}

onmessage = ({ data }) => {
  for (const [api, classify] of [["opkiln", withOpkiln], ["onnxruntime", withOnnxRuntime]]) {
    classify(data).then(
      (scores) => postMessage({ api, scores }),
      (error) => postMessage({ api, error: error.message }),
    );
  }
};
