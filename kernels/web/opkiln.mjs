// libopkiln for browsers and Node. opkiln.d.mts is the reference.

// By ONNX's number: the name, and the array that holds the raw data.
const TYPES = [
  ["undefined"], ["float32", Float32Array], ["uint8", Uint8Array], ["int8", Int8Array],
  ["uint16", Uint16Array], ["int16", Int16Array], ["int32", Int32Array], ["int64", BigInt64Array],
  ["string", Array], ["bool", Uint8Array], ["float16", Uint16Array], ["float64", Float64Array],
  ["uint32", Uint32Array], ["uint64", BigUint64Array], ["complex64"], ["complex128"],
  ["bfloat16", Uint16Array],
  ...["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1",
    "float8e8m0", "uint2", "int2"].map((name) => [name, Uint8Array]),
];

// Of opkiln.h's structs. A tensor is six words: name, type, rank, dims, data and bytes.
const TENSOR_WORDS = 6;
const ERROR_BYTES = 512;
const [SEQUENCE, MAP, OPTIONAL] = [256, 257, 258];
const HOLDERS = { [SEQUENCE]: "sequence", [MAP]: "map", [OPTIONAL]: "optional" };

const FAILURE = Symbol("failure");
const WASI_NOT_SUPPORTED = 52;
const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

let library;

async function compileBeside() {
  const url = new URL("opkiln.wasm", import.meta.url);
  if (url.protocol === "file:") {
    const files = "node:fs/promises"; // In a variable, where bundlers do not follow it.
    const { readFile } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return WebAssembly.compile(await readFile(url));
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: status ${response.status}`);
  return WebAssembly.compile(await response.arrayBuffer());
}

async function instantiate(module) {
  const imports = {};
  // What libc asks of a system: the library reads no file and no clock here.
  for (const { module: from, name } of WebAssembly.Module.imports(module)) {
    (imports[from] ??= {})[name] = () => WASI_NOT_SUPPORTED;
  }
  imports.opkiln = {
    attempt(work) {
      try {
        exports.opkiln_perform(work);
        return true;
      } catch (thrown) {
        if (thrown !== FAILURE) throw thrown;
        return false;
      }
    },
    leave() {
      throw FAILURE;
    },
  };
  const { exports } = await WebAssembly.instantiate(module, imports);
  exports._initialize();
  return exports;
}

function bytesOf(data) {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}

class Session {
  #wasm;
  #handle;
  #lent = [];

  constructor(wasm, model) {
    this.#wasm = wasm;
    this.#handle = this.#call((error) => wasm.opkiln_open_memory(this.#lend(model), model.length, 1, error));
    this.inputs = this.#declared(wasm.opkiln_inputs);
    this.overridableInputs = this.#declared(wasm.opkiln_overridable_inputs);
    this.outputs = this.#declared(wasm.opkiln_outputs);
  }

  run(inputs) {
    const results = this.#call((error) => {
      const words = Object.entries(inputs).flatMap(([name, value]) => {
        const declared = [...this.inputs, ...this.overridableInputs].find((input) => input.name === name);
        if (!declared) throw new Error(`the model has no input '${name}'`);
        return this.#lendValue(name, value, declared);
      });
      const tensors = this.#lend(Uint32Array.from(words));
      return this.#wasm.opkiln_run(this.#handle, tensors, words.length / TENSOR_WORDS, error);
    });
    return Object.fromEntries(this.outputs.map(({ name }, i) => [name, this.#result(results, i)]));
  }

  // Calls a function of the C API with room for an error, and then frees all that was lent to it.
  #call(api) {
    try {
      const error = this.#lend(new Uint8Array(ERROR_BYTES));
      const result = api(error) >>> 0;
      if (result === 0) throw new Error(this.#text(error));
      return result;
    } finally {
      for (const address of this.#lent.splice(0)) this.#wasm.free(address);
    }
  }

  #lend(data) {
    const address = this.#wasm.malloc(data.byteLength) >>> 0;
    if (address === 0) throw new Error(`out of memory for ${data.byteLength} bytes`);
    this.#lent.push(address);
    this.#view(Uint8Array, address, data.byteLength).set(bytesOf(data));
    return address;
  }

  #lendValue(name, value, declared) {
    const holder = (type, items) => {
      const words = Uint32Array.from(items.flat());
      return [this.#lend(encoder.encode(`${name}\0`)), type, 0, 0, this.#lend(words), words.byteLength];
    };
    const [first, second] = declared.items ?? [];
    switch (declared.type) {
      case "optional":
        return holder(OPTIONAL, value === null || value === undefined ? [] : [this.#lendValue(name, value, first)]);
      case "sequence":
        if (!Array.isArray(value)) throw new Error(`input '${name}' is a sequence, so it needs an Array`);
        return holder(SEQUENCE, value.map((item) => this.#lendValue(name, item, first)));
      case "map": {
        if (!(value instanceof Map)) throw new Error(`input '${name}' is a map, so it needs a Map`);
        const column = ({ type }, elements) => {
          const [, array] = TYPES.find(([known]) => known === type);
          const data = array.from(elements, array.name.startsWith("Big") ? BigInt : undefined);
          return this.#lendTensor(name, { dims: [value.size], data }, type);
        };
        return holder(MAP, [column(first, value.keys()), column(second, value.values())]);
      }
      default:
        return this.#lendTensor(name, value, value?.type ?? declared.type);
    }
  }

  #lendTensor(name, tensor, given) {
    const type = TYPES.findIndex(([known, array]) => known === given && array);
    if (type < 0) throw new Error(`input '${name}' has the unknown type '${given}'`);
    let { data, dims } = tensor ?? {};
    if (!(data instanceof TYPES[type][1]) || !Array.isArray(dims)) {
      throw new Error(`input '${name}' is ${given}, so it needs dims, and its data in a ${TYPES[type][1].name}`);
    }
    if (given === "string") {
      const texts = data.map((text) => encoder.encode(text));
      data = Uint32Array.from(texts.flatMap((text) => [this.#lend(text), text.length]));
    }
    const shape = this.#lend(BigInt64Array.from(dims, BigInt));
    return [this.#lend(encoder.encode(`${name}\0`)), type, dims.length, shape, this.#lend(data), data.byteLength];
  }

  #declared(list) {
    let count;
    const tensors = this.#call((room) => {
      const first = list(this.#handle, room);
      [count] = this.#view(Uint32Array, room, 1);
      return first;
    });
    return Array.from({ length: count }, (_, i) => this.#declaration(tensors, i));
  }

  #declaration(tensors, index) {
    const { name, type, dims, data } = this.#tensor(tensors, index);
    if (!(type in HOLDERS)) return { name: this.#text(name), type: TYPES[type][0], dims };
    const items = Array.from({ length: dims[0] }, (_, i) => this.#declaration(data, i));
    return { name: this.#text(name), type: HOLDERS[type], dims: null, items };
  }

  #result(tensors, index) {
    const { type, dims, data, bytes } = this.#tensor(tensors, index);
    if (type in HOLDERS) {
      const items = Array.from({ length: dims[0] }, (_, i) => this.#result(data, i));
      if (type === MAP) return new Map(Array.from(items[0].data, (key, i) => [key, items[1].data[i]]));
      return type === SEQUENCE ? items : (items[0] ?? null);
    }
    const [name, array] = TYPES[type];
    if (name !== "string") {
      return { type: name, dims, data: new array(this.#wasm.memory.buffer.slice(data, data + bytes)) };
    }
    const pairs = this.#view(Uint32Array, data, bytes / 4);
    const text = (_, i) => decoder.decode(this.#view(Uint8Array, pairs[2 * i], pairs[2 * i + 1]));
    return { type: name, dims, data: Array.from({ length: pairs.length / 2 }, text) };
  }

  #tensor(tensors, index) {
    const address = tensors + 4 * TENSOR_WORDS * index;
    const [name, type, rank, shape, data, bytes] = this.#view(Uint32Array, address, TENSOR_WORDS);
    const dims = (rank | 0) < 0 ? null : Array.from(this.#view(BigInt64Array, shape, rank), Number);
    return { name, type, dims, data, bytes };
  }

  #text(address) {
    const rest = this.#view(Uint8Array, address);
    return decoder.decode(rest.subarray(0, rest.indexOf(0)));
  }

  // Good only until the memory next grows.
  #view(array, address, length) {
    return new array(this.#wasm.memory.buffer, address, length);
  }
}

export async function open(model, { wasm } = {}) {
  if (!ArrayBuffer.isView(model) && !(model instanceof ArrayBuffer)) {
    throw new Error("the model must be the bytes of its file");
  }
  let module = wasm ?? (library ??= await compileBeside());
  if (!(module instanceof WebAssembly.Module)) module = await WebAssembly.compile(module);
  return new Session(await instantiate(module), bytesOf(model));
}
