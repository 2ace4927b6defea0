// Each engine is a function from a folder and a job to a function that runs the job's model and gives its outputs' bytes.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const importFrom = (folder, name) => import(pathToFileURL(`${folder}/${name}`));
const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);

export async function opkiln(folder, job, threads = 1) {
  const { open, TYPES } = await importFrom(folder, "opkiln.mjs");
  const session = await open(fs.readFileSync(job.model), { threads });
  const inputs = Object.fromEntries(job.inputs.map(({ name, type, dims, file }) => {
    return [name, { dims, data: new TYPES[type][1](new Uint8Array(fs.readFileSync(file)).buffer) }];
  }));
  const run = () => Object.values(session.run(inputs)).map(({ data }) => bytesOf(data));
  return Object.assign(run, { close: () => session.close() });
}

let peer;

// Straight on the exports of onnxruntime-web's module, which spares it the cost of its own JavaScript.
export async function onnxruntime(folder, job) {
  if (!peer) {
    const wasmBinary = fs.readFileSync(`${folder}/${job.peer}.wasm`);
    peer = await (await importFrom(folder, `${job.peer}.mjs`)).default({ numThreads: 1, wasmBinary });
    peer._OrtInit(1, 4);
  }
  const owned = [];
  const put = (data) => {
    owned.push(peer._malloc(data.byteLength + 1));
    peer.HEAPU8.set(bytesOf(data), owned.at(-1));
    return owned.at(-1);
  };
  const putWords = (words) => put(Uint32Array.from(words));
  const putNames = (values) => putWords(values.map(({ name }) => put(new TextEncoder().encode(`${name}\0`))));
  const word = (address, i) => peer.getValue(address + 4 * i, "*");

  const model = fs.readFileSync(job.model);
  const allOptimizations = 99, fatal = 4, onCpu = 1;
  const options = peer._OrtCreateSessionOptions(allOptimizations, true, true, 0, false, 0, 0, fatal, 0, 0);
  const session = await peer._OrtCreateSession(put(model), model.length, options);
  if (!session) throw new Error("it does not load");
  const inputs = job.inputs.map(({ type, dims, file }) => {
    const data = fs.readFileSync(file);
    return peer._OrtCreateTensor(type, put(data), data.length, putWords(dims), dims.length, onCpu);
  });
  const feed = [putNames(job.inputs), putWords(inputs), inputs.length, putNames(job.outputs), job.outputs.length];
  const results = putWords(job.outputs.map(() => 0)), about = putWords([0, 0, 0, 0]);
  const runOptions = peer._OrtCreateRunOptions(fatal, 0, false, 0);

  const run = async () => {
    if (await peer._OrtRun(session, ...feed, results, runOptions) !== 0) throw new Error("it does not run");
    return job.outputs.map(({ bytes }, i) => {
      peer._OrtGetTensorData(word(results, i), about, about + 4, about + 8, about + 12);
      const data = peer.HEAPU8.slice(word(about, 1), word(about, 1) + bytes);
      peer._OrtFree(word(about, 2));
      peer._OrtReleaseTensor(word(results, i));
      peer.setValue(results + 4 * i, 0, "*");
      return data;
    });
  };
  const close = () => {
    peer._OrtReleaseSession(session);
    owned.forEach((address) => peer._free(address));
  };
  return Object.assign(run, { close });
}

// The runs take turns, as a shared core can be slow for seconds on end.
export async function leastSeconds(runs, rounds, millisecondsPerRound) {
  const least = runs.map(() => Infinity);
  for (let round = 0; round < rounds; ++round) {
    for (const [i, run] of runs.entries()) {
      for (let now = performance.now(), end = now + millisecondsPerRound; now < end; now = performance.now()) {
        await run();
        least[i] = Math.min(least[i], (performance.now() - now) / 1e3);
      }
    }
  }
  return least;
}
