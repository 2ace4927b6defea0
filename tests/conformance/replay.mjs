// As replay.c, on a WebAssembly bundle. Usage: node replay.mjs BUNDLE THREADS REQUESTS ANSWERS
import fs from "node:fs";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [bundle, threads, requestFile, answerFile] = process.argv.slice(2);
const { open, TYPES } = await import(pathToFileURL(`${bundle}/lib/opkiln.mjs`));
const requests = fs.readFileSync(requestFile), answers = fs.openSync(answerFile, "w");

let at = 0;
function take() {
  const start = at + 8;
  at = start + Number(requests.readBigUInt64LE(at));
  return new Uint8Array(requests.subarray(start, at)).buffer;
}
const takeNumbers = () => Array.from(new BigInt64Array(take()), Number);

function put(data) {
  fs.writeSync(answers, BigUint64Array.of(BigInt(data.byteLength)));
  fs.writeSync(answers, data);
}

function takeInput() {
  const name = new TextDecoder().decode(take()), [type, array] = TYPES[takeNumbers()[0]];
  return [name, { type, dims: takeNumbers(), data: new array(take()) }];
}

while (at < requests.length) {
  const session = await open(take(), { threads: Number(threads) }).catch((error) => error);
  for (let [runs] = takeNumbers(); runs > 0; --runs) {
    const inputs = Object.fromEntries(Array.from({ length: takeNumbers()[0] }, takeInput));
    try {
      if (session instanceof Error) throw session;
      if (session.threads !== Number(threads)) throw new Error("it has no threads");
      const outputs = session.run(inputs);
      put(new Uint8Array());
      for (const { name } of session.outputs) {
        put(BigInt64Array.from(outputs[name].dims, BigInt));
        put(outputs[name].data);
      }
    } catch (error) {
      put(new TextEncoder().encode(error.message));
    }
  }
  session.close?.();
}
