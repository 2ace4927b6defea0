// Runs the jobs of a test, in Node or in a browser. Tensors travel as JSON, their elements as text.
const ARRAYS = { float32: Float32Array, uint8: Uint8Array, int64: BigInt64Array, bool: Uint8Array };

function decode({ type, dims, data }) {
  return { dims, data: type === "string" ? data : ARRAYS[type].from(data, type === "int64" ? BigInt : Number) };
}

function mapValues(object, change) {
  return Object.fromEntries(Object.entries(object).map(([name, value]) => [name, change(value)]));
}

async function refusal(work) {
  try {
    await work();
  } catch (error) {
    return error.message;
  }
}

export async function perform(open, read) {
  const results = [];
  for (const job of JSON.parse(new TextDecoder().decode(await read("jobs.json")))) {
    const model = await read(job.model);
    const session = await open(model);
    const inputs = mapValues(job.inputs, decode);
    const [first] = Object.keys(inputs);
    // So many failures would use up the stack, if they leaked any.
    for (let i = 0; i < 20000; ++i) await refusal(() => session.run({}));
    const refusals = [
      await refusal(() => session.run({})),
      await refusal(() => session.run({ ...inputs, [first]: { dims: [1], data: new Int16Array(1) } })),
      await refusal(() => open(model.slice(0, 100))),
    ];
    const outputs = session.run(inputs);
    session.run(inputs);
    const encode = ({ type, dims, data }) => ({ type, dims, data: Array.from(data, String) });
    results.push({ declared: session.inputs, refusals, outputs: mapValues(outputs, encode) });
  }
  return JSON.stringify(results);
}
