// libopkiln for browsers and Node. opkiln.d.mts is the reference.

// By ONNX's number: the name, and the array that holds the raw data.
export const TYPES = [
  ["undefined"], ["float32", Float32Array], ["uint8", Uint8Array], ["int8", Int8Array],
  ["uint16", Uint16Array], ["int16", Int16Array], ["int32", Int32Array], ["int64", BigInt64Array],
  ["string", Array], ["bool", Uint8Array], ["float16", Uint16Array], ["float64", Float64Array],
  ["uint32", Uint32Array], ["uint64", BigUint64Array], ["complex64"], ["complex128"],
  ["bfloat16", Uint16Array],
  ...["float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz", "uint4", "int4", "float4e2m1",
    "float8e8m0", "uint2", "int2"].map((name) => [name, Uint8Array]),
];
const NUMBERS = new Map(TYPES.flatMap(([name, array], number) => (array ? [[name, number]] : [])));

// Of opkiln.h's structs. A tensor is six words: name, type, rank, dims, data and bytes.
const TENSOR_WORDS = 6;
const ERROR_BYTES = 512;
const [SEQUENCE, MAP, OPTIONAL] = [256, 257, 258];
const HOLDERS = { [SEQUENCE]: "sequence", [MAP]: "map", [OPTIONAL]: "optional" };

const PAGE_BYTES = 1 << 16, FIRST_PAGES = 64, MOST_PAGES = 1 << 16;
const FAILURE = Symbol("failure");
const WASI_NOT_SUPPORTED = 52;

// UTF-8, as an AudioWorklet has no TextEncoder or TextDecoder.
function encode(text) {
  const bytes = unescape(encodeURIComponent(text.replace(/\p{Cs}/gu, "\ufffd")));
  return new Uint8Array(bytes.length).map((_, i) => bytes.charCodeAt(i));
}

function decode(bytes) {
  return bytes.reduce((text, byte) => text + String.fromCharCode(byte), "").replace(/[\x80-\xff]+/g, (run) => {
    try {
      return decodeURIComponent(escape(run));
    } catch {
      return "\ufffd";
    }
  });
}

const isBytes = (source) => typeof source?.byteLength === "number";
const isLocation = (source) => typeof source === "string" || typeof source?.href === "string";
const isFile = (source) => globalThis.process?.versions?.node && !/^(https?|data|blob):/.test(source);

function bytesOf(data) {
  return ArrayBuffer.isView(data) ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength) : new Uint8Array(data);
}

async function* chunksOf(source) {
  if (isBytes(source)) return yield bytesOf(source);
  if (isLocation(source) && isFile(source)) {
    const files = "node:fs"; // In a variable, where bundlers do not follow it.
    const { createReadStream } = await import(/* webpackIgnore: true */ /* @vite-ignore */ files);
    return yield* createReadStream(/^file:/.test(source) ? new URL(source) : source, { highWaterMark: 1 << 20 });
  }
  const refuse = (cause) => Promise.reject(new Error(`cannot fetch ${source.url ?? source}: ${cause}`));
  const response = isLocation(source) ? await fetch(source).catch((error) => refuse(error.message)) : source;
  if (response?.ok === false) await refuse(`status ${response.status}`);
  const reader = (response?.body ?? response?.stream?.() ?? response)?.getReader?.();
  if (!reader) throw new Error("a file must be bytes, a URL, a Blob, a Response or a ReadableStream");
  try {
    for (let next; !(next = await reader.read()).done; ) yield next.value;
  } finally {
    reader.cancel().catch(() => {});
  }
}

// Where a model's external file is, unless the caller says.
function beside(model, location) {
  if (!isLocation(model)) throw new Error(`the model needs the external file '${location}', which was not given`);
  const names = location.split(/[/\\]/);
  if (names[0] === "" || names.includes("..")) throw new Error(`${location} is outside the model's folder`);
  if (isFile(model) && !/^file:/.test(model)) return model.replace(/[^/\\]*$/, () => location);
  return new URL(names.map(encodeURIComponent).join("/"), new URL(model, globalThis.location?.href));
}

// By URL, so that each is fetched and compiled once.
const libraries = new Map();

async function fetchLibrary(location) {
  const chunks = [];
  for await (const chunk of chunksOf(location)) chunks.push(chunk);
  const bytes = new Uint8Array(await new Blob(chunks).arrayBuffer());
  if (decode(bytes.subarray(0, 4)) !== "\0asm") throw new Error(`${location} is not a WebAssembly module`);
  return { bytes };
}

async function libraryOf(wasm) {
  if (wasm instanceof WebAssembly.Module) return { module: wasm };
  if (isBytes(wasm)) return { bytes: bytesOf(wasm) };
  try {
    wasm ??= new URL("opkiln.wasm", import.meta.url);
    if (!libraries.has(`${wasm}`)) libraries.set(`${wasm}`, fetchLibrary(wasm));
    return await libraries.get(`${wasm}`);
  } catch (error) {
    libraries.delete(`${wasm}`);
    throw Object.assign(error, { lacksModule: true }); // The drop-in then looks elsewhere.
  }
}

// One instance of the module, and its memory.
class Instance {
  // What the module calls, beside `attempt` and `leave`: see os/web.cc and web/survey.cc.
  hooks = {};
  lent = [];
  #bytes;
  #words;

  async start({ module, memory, crew }) {
    const imports = {};
    for (const { module: from, name } of WebAssembly.Module.imports(module)) {
      // The rest is what libc asks of a system, and the library does not use.
      (imports[from] ??= {})[name] = from === "opkiln" ? (...words) => this.hooks[name](...words) : () => WASI_NOT_SUPPORTED;
    }
    imports.env.memory = memory;
    Object.assign(imports.opkiln, {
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
      now: () => Date.now(),
      nap: () => crew.nap(),
      start: (thread, stack) => crew.start(thread, stack),
    });
    const { exports } = await WebAssembly.instantiate(module, imports);
    exports._initialize();
    Object.assign(this, { exports, memory, crew });
    this.error = this.allocate(ERROR_BYTES);
  }

  // These two are good only until the memory next grows.
  get bytes() {
    if (this.#bytes?.buffer !== this.memory.buffer) this.#bytes = new Uint8Array(this.memory.buffer);
    return this.#bytes;
  }

  get words() {
    if (this.#words?.buffer !== this.memory.buffer) this.#words = new Uint32Array(this.memory.buffer);
    return this.#words;
  }

  // Of what a function of the C API returns.
  check(result) {
    if (result === 0) throw new Error(this.text(this.error));
    return result >>> 0;
  }

  allocate(size) {
    const address = size < 2 ** 31 ? this.exports.opkiln_allocate(size) >>> 0 : 0;
    if (address === 0) throw new Error(`out of memory for ${size} bytes`);
    return address;
  }

  free(address) {
    this.exports.opkiln_deallocate(address);
  }

  // A text gains a NUL.
  place(data) {
    if (typeof data === "string") data = encode(`${data}\0`);
    const address = this.allocate(data.byteLength);
    this.bytes.set(bytesOf(data), address);
    return address;
  }

  // As `place`, until `takeBack`. A plain array is of words.
  lend(data) {
    const isList = Array.isArray(data), address = isList ? this.allocate(4 * data.length) : this.place(data);
    if (isList) this.words.set(data, address / 4);
    this.lent.push(address);
    return address;
  }

  takeBack(kept = 0) {
    while (this.lent.length > kept) this.free(this.lent.pop());
  }

  text(address, length = this.bytes.indexOf(0, address >>> 0) - (address >>> 0)) {
    return decode(new Uint8Array(this.memory.buffer, address >>> 0, length));
  }

  // The bytes of a source, in one piece. They wait in this memory, where the weights take their place later.
  async read(source) {
    if (isBytes(source)) return [this.place(source), source.byteLength];
    const pieces = [];
    for await (const chunk of chunksOf(source)) pieces.push([this.place(chunk), chunk.length]);
    const size = pieces.reduce((sum, [, length]) => sum + length, 0), address = this.allocate(size);
    let end = address;
    for (const [start, length] of pieces) {
      this.bytes.copyWithin(end, start, start + length);
      this.free(start);
      end += length;
    }
    return [address, size];
  }

  // Gives each part of a file a block of its own, and fills those as the file goes by.
  async scatter(source, location, parts) {
    parts.sort((a, b) => a.offset - b.offset);
    for (const part of parts) part.address = this.allocate(part.size);
    let position = 0, first = 0;
    for await (const chunk of chunksOf(source)) {
      const end = position + chunk.length;
      for (let i = first; i < parts.length && parts[i].offset < end; ++i) {
        const { offset, size, address } = parts[i], from = Math.max(offset, position);
        if (from < offset + size) {
          this.bytes.set(chunk.subarray(from - position, offset + size - position), address + from - offset);
        }
      }
      while (first < parts.length && parts[first].offset + parts[first].size <= end) ++first;
      if (first === parts.length) return;
      position = end;
    }
    if (parts.some(({ size }) => size > 0)) throw new Error(`${location} is too short for the model, at ${position} bytes`);
  }
}

// The values of the C API, to and from those of JavaScript.
class Border extends Instance {
  // Gives the words after the name.
  lendValue(name, value, declared) {
    const holder = (type, items) => {
      const words = items.flatMap((item) => [0, ...item]);
      return [type, 0, 0, this.lend(words), 4 * words.length];
    };
    const [first, second] = declared.items ?? [];
    switch (declared.type) {
      case "optional":
        return holder(OPTIONAL, value === null || value === undefined ? [] : [this.lendValue(name, value, first)]);
      case "sequence":
        if (!Array.isArray(value)) throw new Error(`input '${name}' is a sequence, so it needs an Array`);
        return holder(SEQUENCE, value.map((item) => this.lendValue(name, item, first)));
      case "map": {
        if (!(value instanceof Map)) throw new Error(`input '${name}' is a map, so it needs a Map`);
        const column = ({ type }, elements) => {
          const [, array] = TYPES[NUMBERS.get(type)];
          const data = array.from(elements, array.name.startsWith("Big") ? BigInt : undefined);
          return this.lendTensor(name, { dims: [value.size], data }, type);
        };
        return holder(MAP, [column(first, value.keys()), column(second, value.values())]);
      }
      default:
        return this.lendTensor(name, value, value?.type ?? declared.type);
    }
  }

  lendTensor(name, tensor, given) {
    const type = NUMBERS.get(given), { data, dims } = tensor ?? {};
    if (!type) throw new Error(`input '${name}' has the unknown type '${given}'`);
    if (!(data instanceof TYPES[type][1]) || !Array.isArray(dims)) {
      throw new Error(`input '${name}' is ${given}, so it needs dims, and its data in a ${TYPES[type][1].name}`);
    }
    const halves = [];
    for (const size of dims.map(Number)) {
      if (!Number.isSafeInteger(size)) throw new Error(`input '${name}' has a dimension of ${size}`);
      halves.push(size, Math.floor(size / 2 ** 32));
    }
    const shape = [type, dims.length, this.lend(halves)];
    if (given !== "string") return [...shape, this.lend(data), data.byteLength];
    const pairs = data.map((text) => encode(`${text}`)).flatMap((text) => [this.lend(text), text.length]);
    return [...shape, this.lend(pairs), 4 * pairs.length];
  }

  declaration(tensors, index) {
    const { name: address, type, dims, data } = this.tensor(tensors, index), name = this.text(address);
    if (!(type in HOLDERS)) return { name, type: TYPES[type][0], dims };
    const items = Array.from({ length: dims[0] }, (_, i) => this.declaration(data, i));
    return { name, type: HOLDERS[type], dims: null, items };
  }

  result(tensors, index) {
    const { type, dims, data, bytes } = this.tensor(tensors, index);
    if (type in HOLDERS) {
      const items = Array.from({ length: dims[0] }, (_, i) => this.result(data, i));
      if (type === MAP) return new Map(Array.from(items[0].data, (key, i) => [key, items[1].data[i]]));
      return type === SEQUENCE ? items : (items[0] ?? null);
    }
    const [name, array] = TYPES[type];
    if (name !== "string") return { type: name, dims, data: new array(this.bytes.slice(data, data + bytes).buffer) };
    const pairs = this.words.subarray(data / 4), text = (_, i) => this.text(pairs[2 * i], pairs[2 * i + 1]);
    return { type: name, dims, data: Array.from({ length: bytes / 8 }, text) };
  }

  tensor(tensors, index) {
    const words = this.words, at = tensors / 4 + TENSOR_WORDS * index;
    const rank = words[at + 2] | 0, shape = words[at + 3] / 4, dims = rank < 0 ? null : [];
    for (let i = shape; i < shape + 2 * rank; i += 2) dims.push(words[i] + (words[i + 1] | 0) * 2 ** 32);
    return { name: words[at], type: words[at + 1], dims, data: words[at + 4], bytes: words[at + 5] };
  }
}

// Returns the C API's session, and the names of dimensions by those of their values.
async function load(instance, model, { files, threads, customOps }) {
  const [address, size] = await instance.read(model);
  const dimNames = new Map(), partsOf = new Map(), unread = new Map();
  const listIn = (map, key) => map.get(key) ?? map.set(key, []).get(key);
  let last = 0;
  Object.assign(instance.hooks, {
    note_dimension: (value, axis, name) => (listIn(dimNames, instance.text(value))[axis] = instance.text(name)),
    note_external(name, offset, size) {
      const location = instance.text(name), part = { offset, size: size >>> 0 };
      listIn(partsOf, location).push(part);
      listIn(unread, [offset, size, location].join()).push(part);
    },
    external(name, offset, size) {
      instance.free(last);
      return (last = unread.get([offset, size, instance.text(name)].join())?.pop()?.address ?? 0);
    },
  });
  instance.check(instance.exports.opkiln_survey(address, size, instance.error));
  const given = new Map(Object.entries(files ?? {}).map(([name, file]) => [name.replace(/^\.\//, ""), file]));
  for (const [location, parts] of partsOf) {
    await instance.scatter(given.get(location.replace(/^\.\//, "")) ?? beside(model, location), location, parts);
  }
  const handle = instance.check(instance.exports.opkiln_open_memory(address, size, threads, instance.error));
  instance.free(last);
  instance.free(address);
  if (customOps || instance.exports.opkiln_register) {
    (await import("./opkiln.operators.mjs")).register(instance, handle, customOps);
  }
  return [handle, dimNames];
}

class Session {
  #instance;
  #handle;
  #feedable = new Map();

  constructor(instance, threads, handle, dimNames) {
    this.#instance = instance;
    this.#handle = handle;
    this.threads = threads;
    const declared = (list) => {
      const tensors = list(handle, instance.error) >>> 0;
      return Array.from({ length: instance.words[instance.error / 4] }, (_, i) => {
        const value = instance.declaration(tensors, i), names = dimNames.get(value.name);
        return names ? { ...value, dimNames: value.dims.map((_, axis) => names[axis] ?? "") } : value;
      });
    };
    this.inputs = declared(instance.exports.opkiln_inputs);
    this.overridableInputs = declared(instance.exports.opkiln_overridable_inputs);
    this.outputs = declared(instance.exports.opkiln_outputs);
    for (const input of [...this.inputs, ...this.overridableInputs]) {
      this.#feedable.set(input.name, [input, instance.place(input.name)]);
    }
  }

  run(inputs, wanted) {
    const instance = this.#open();
    try {
      const words = this.#lendInputs(inputs);
      const results = this.#compute(instance.lend(words), words.length / TENSOR_WORDS);
      const names = wanted ?? this.outputs.map(({ name }) => name);
      return Object.fromEntries(names.map((name, i) => [name, instance.result(results, wanted ? this.#position(name) : i)]));
    } finally {
      instance.takeBack();
    }
  }

  bind(inputs, outputs) {
    const instance = this.#open();
    const link = (name, data, index) => {
      if (!ArrayBuffer.isView(data)) throw new Error(`'${name}' cannot be bound, as it is not a tensor of numbers`);
      return { name, data, index, view: data, address: 0 };
    };
    const sources = Object.entries(inputs).map(([name, value], i) => link(name, value?.data, i));
    const sinks = Object.entries(outputs).map(([name, data]) => link(name, data, this.#position(name)));
    let tensors;
    try {
      tensors = instance.lend(this.#lendInputs(inputs));
      instance.lent = [];
    } finally {
      instance.takeBack();
    }
    // Nothing here allocates, unless a tensor has moved.
    return () => {
      for (let i = 0; i < sources.length; ++i) this.#viewOf(sources[i], tensors).set(sources[i].data);
      const results = this.#compute(tensors, sources.length);
      for (let i = 0; i < sinks.length; ++i) sinks[i].data.set(this.#viewOf(sinks[i], results));
    };
  }

  get memoryBytes() {
    return this.#instance?.memory.buffer.byteLength ?? 0;
  }

  close() {
    this.#instance?.crew?.stop();
    this.#instance = undefined;
  }

  #open() {
    if (!this.#instance) throw new Error("the session is closed");
    if (this.#instance.isInOperator) throw new Error("an operator cannot run its own session");
    return this.#instance;
  }

  #compute(tensors, count) {
    const instance = this.#open();
    return instance.check(instance.exports.opkiln_run(this.#handle, tensors, count, instance.error));
  }

  #position(name) {
    const index = this.outputs.findIndex((output) => output.name === name);
    if (index < 0) throw new Error(`the model has no output '${name}'`);
    return index;
  }

  #viewOf(link, tensors) {
    const words = this.#open().words, at = tensors / 4 + TENSOR_WORDS * link.index;
    const array = TYPES[words[at + 1]]?.[1], address = words[at + 4], bytes = words[at + 5];
    if (!array || !(link.data instanceof array) || bytes !== link.data.byteLength) {
      throw new Error(`'${link.name}' needs ${bytes} bytes in a ${array?.name ?? "tensor"}`);
    }
    if (link.view.buffer !== words.buffer || link.address !== address) {
      link.view = new array(words.buffer, link.address = address, link.data.length);
    }
    return link.view;
  }

  #lendInputs(inputs) {
    const words = [];
    for (const name of Object.keys(inputs)) {
      const [declared, address] = this.#feedable.get(name) ?? [];
      if (!declared) throw new Error(`the model has no input '${name}'`);
      words.push(address, ...this.#instance.lendValue(name, inputs[name], declared));
    }
    return words;
  }
}

export async function open(model, { wasm, files, customOps, threads = 1, maxMemory = Infinity } = {}) {
  if (!Number.isInteger(threads) || threads < 1 || threads > 256) throw new Error("threads must be from 1 to 256");
  const pages = { initial: FIRST_PAGES, maximum: Math.min(Math.floor(maxMemory / PAGE_BYTES), MOST_PAGES) };
  if (!(pages.maximum >= FIRST_PAGES)) throw new Error(`maxMemory must be at least ${FIRST_PAGES * PAGE_BYTES}`);
  const library = await libraryOf(wasm);
  const mayShare = threads > 1 && library.bytes && globalThis.SharedArrayBuffer && globalThis.crossOriginIsolated !== false;
  const shared = mayShare && await (await import("./opkiln.threads.mjs")).share(library, pages, threads - 1);
  const instance = new Border();
  try {
    await instance.start(shared || {
      module: await (library.module ??= WebAssembly.compile(library.bytes)),
      memory: new WebAssembly.Memory(pages),
    });
    if (!shared) threads = 1;
    const session = new Session(instance, threads, ...await load(instance, model, { files, threads, customOps }));
    instance.crew?.serve(session);
    return session;
  } catch (error) {
    if (shared) shared.crew.stop();
    throw error;
  }
}
