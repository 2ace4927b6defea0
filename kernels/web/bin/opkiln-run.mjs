// opkiln-run for a WebAssembly bundle. It runs the module that ships, and answers as tools/opkiln_run.cc does.
import fs from "node:fs";
import process from "node:process";
import { parseArgs } from "node:util";

import { open, TYPES } from "../lib/opkiln.mjs";
import { nameIn, readValue, writeValue } from "./value_files.mjs";

const USAGE = `Usage: opkiln-run MODEL INPUT_DIR OUTPUT_DIR [--threads N] [--repeat N] [--measure]
       opkiln-run --load|--try MODEL

Reads input_0.pb, input_1.pb, ... and writes output_0.pb, ...: each an ONNX TensorProto, SequenceProto,
MapProto or OptionalProto, by the type that the model declares.

  --threads N  compute on N threads (default 1)
  --repeat N   compute the whole model N times (default 1)
  --measure    print the time to the outputs, the median of further runs, and the module's memory
  --load       only load the model
  --try        load it, and run it on made-up inputs if it declares their shapes`;

const FEWEST_RUNS = 5, MOST_RUNS = 1000, LEAST_MILLISECONDS = 20;

// At once, as the server reads it even if the run then takes too long.
const say = (line) => fs.writeSync(1, `${line}\n`);

function positiveNumber(option, text = "1") {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`${option} wants a positive number, not '${text}'`);
  return Number(text);
}

// A value whose name the model does not know is bound by position.
function readInputs(session, folder) {
  const inputs = {}, feedable = [...session.inputs, ...session.overridableInputs];
  for (let i = 0, path; fs.existsSync(path = `${folder}/input_${i}.pb`); ++i) {
    try {
      const bytes = fs.readFileSync(path);
      const declared = feedable.find((input) => nameIn(bytes, input) === input.name) ?? session.inputs[i];
      if (!declared) throw new Error(`the model has only ${session.inputs.length} inputs`);
      if (Object.hasOwn(inputs, declared.name)) throw new Error(`input '${declared.name}' is given twice`);
      inputs[declared.name] = readValue(bytes, declared);
    } catch (error) {
      throw new Error(`${path}: ${error.message}`);
    }
  }
  return inputs;
}

function medianMilliseconds(run) {
  const times = [];
  for (let total = 0; times.length < FEWEST_RUNS || (total < LEAST_MILLISECONDS && times.length < MOST_RUNS); ) {
    const start = performance.now();
    run();
    total += times[times.push(performance.now() - start) - 1];
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

// Its elements are zeros or empty strings, or else ones where the type is a common one.
function madeUp({ type, dims }, hasOnes) {
  const [, array] = TYPES.find(([name]) => name === type), count = dims.reduce((a, b) => a * b, 1);
  if (type === "string") return { dims, data: Array(count).fill("") };
  const data = new array(Math.ceil(count / (/int2/.test(type) ? 4 : /int4|float4/.test(type) ? 2 : 1)));
  if (hasOnes && /^(float32|bool|u?int(8|16|32|64))$/.test(type)) data.fill(/64/.test(type) ? 1n : 1);
  return { dims, data };
}

function tryModel(session) {
  const unknown = session.inputs.find(({ type, dims }) => !dims || dims.includes(-1) || type === "undefined");
  if (unknown) return say(`not run: the shape of '${unknown.name}' is open`);
  const causes = [];
  for (const hasOnes of [true, false]) {
    try {
      session.run(Object.fromEntries(session.inputs.map((input) => [input.name, madeUp(input, hasOnes)])));
      return say("ran");
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError) throw error;
      causes.push(error.message);
    }
  }
  // Integers may have to be lengths or rates, which nothing here can guess. Memory is the module's own limit.
  const isTheModels = session.inputs.every(({ type }) => /float/.test(type)) && causes[0] === causes[1];
  if (isTheModels || /this library|tensors have at most/.test(causes[0])) throw new Error(causes[0]);
  say(`not run: made-up inputs do not suit it: ${causes[0]}`);
}

async function main() {
  const text = { type: "string" }, flag = { type: "boolean" };
  const { values: options, positionals: paths } = parseArgs({
    options: { threads: text, repeat: text, measure: flag, load: flag, try: flag, help: { ...flag, short: "h" } },
    allowPositionals: true,
  });
  if (options.help) return say(USAGE);
  const onlyLoads = options.load || options.try, [model, inputFolder, outputFolder] = paths;
  if (paths.length !== (onlyLoads ? 1 : 3)) throw new Error("it wants a model and two folders; see --help");
  const threads = positiveNumber("--threads", options.threads), repeat = positiveNumber("--repeat", options.repeat);

  const start = performance.now();
  const session = await open(model, { threads }).catch((error) => Promise.reject(new Error(`${model}: ${error.message}`)));
  if (options.try) {
    say("loaded");
    tryModel(session);
  }
  if (onlyLoads) return;

  const inputs = readInputs(session, inputFolder);
  for (let i = 1; i < repeat; ++i) session.run(inputs);
  const outputs = session.run(inputs), first = performance.now() - start;
  fs.mkdirSync(outputFolder, { recursive: true });
  session.outputs.forEach((declared, i) => {
    fs.writeFileSync(`${outputFolder}/output_${i}.pb`, writeValue(outputs[declared.name], declared));
  });
  if (!options.measure) return;
  say(`first seconds: ${(first / 1e3).toFixed(9)}`);
  say(`warm seconds: ${(medianMilliseconds(() => session.run(inputs)) / 1e3).toFixed(9)}`);
  say(`peak bytes: ${session.memoryBytes}`);
}

try {
  await main();
} catch (error) {
  console.error(`opkiln-run: ${error.message}`);
  process.exitCode = 2;
}
