// The API of onnxruntime-web, on opkiln.mjs.
import { open, TYPES } from "./opkiln.mjs";

const ARRAYS = new Map([...TYPES.filter(([, array]) => array), ["int4", Int8Array]]);
const Halves = globalThis.Float16Array;

// `versions` has no `web`, which clients take for a reason to fetch ONNX Runtime's own module.
export const env = { wasm: {}, webgl: {}, webgpu: {}, versions: { common: "1.24.0" }, logLevel: "warning" };

const viewed = (data, array) => new array(data.buffer, data.byteOffset, data.length);

function typeOf(data) {
  if (Halves && data instanceof Halves) return "float16";
  if (data instanceof Uint8ClampedArray) return "uint8";
  const type = Array.isArray(data)
    ? { string: "string", boolean: "bool" }[typeof data[0]]
    : TYPES.find(([, array]) => array && data instanceof array)?.[0];
  if (!type) throw new TypeError("the type of a tensor cannot be told from this data");
  return type;
}

function arrayFor(type, data) {
  const array = type === "float16" && Halves ? Halves : ARRAYS.get(type);
  if (!array) throw new TypeError(`there is no tensor type '${type}'`);
  if (data instanceof array) return data;
  if (type === "float16" && data instanceof Uint16Array) return viewed(data, array);
  if (type === "uint8" && data instanceof Uint8ClampedArray) return array.from(data);
  // Numbers would be taken for bits.
  if (!Array.isArray(data) || /int4/.test(type) || type === "float16" && !Halves) {
    throw new TypeError(`the data of a ${type} tensor must be a ${array.name}`);
  }
  return array.from(data, /int64/.test(type) ? BigInt : undefined);
}

function canvasOf(width, height) {
  const canvas = globalThis.document?.createElement("canvas") ?? new OffscreenCanvas(1, 1);
  return Object.assign(canvas, { width, height }).getContext("2d");
}

// Visits each number's places in RGBA pixels and in a tensor.
function eachSample(count, format, { tensorLayout, norm }, visit) {
  [...format].forEach((letter, plane) => {
    const channel = "RGBA".indexOf(letter);
    const own = (value, usual) => (typeof value === "object" ? value[channel] : value) ?? usual;
    const mean = own(norm?.mean, 255), bias = own(norm?.bias, 0), last = tensorLayout === "NHWC";
    for (let i = 0; i < count; ++i) visit(4 * i + channel, last ? i * format.length + plane : plane * count + i, mean, bias);
  });
}

export class Tensor {
  constructor(type, data, dims) {
    if (typeof type !== "string") [type, data, dims] = [typeOf(type), type, data];
    // Clients read these two, and find them in a tensor that was posted from a worker.
    this.cpuData = arrayFor(type, data);
    this.dataLocation = "cpu";
    dims ??= [data.length];
    if (!Array.isArray(dims) || !dims.every((size) => Number.isSafeInteger(size) && size >= 0)) {
      throw new TypeError(`a tensor's dims must be an array of sizes, not ${dims}`);
    }
    const size = dims.reduce((a, b) => a * b, 1), length = /int4/.test(type) ? Math.ceil(size / 2) : size;
    if (length !== data.length) throw new Error(`Tensor's size(${size}) does not match data length(${data.length}).`);
    Object.assign(this, { type, dims, size });
  }

  // An app may also have onnxruntime-common's class.
  static [Symbol.hasInstance](value) {
    return typeof value?.dataLocation === "string";
  }

  static fromPinnedBuffer(type, data, dims) {
    return new Tensor(type, data, dims);
  }

  static async fromImage(image, options = {}) {
    if (typeof image === "string") image = await (await fetch(image)).blob();
    const width = options.resizedWidth ?? image.width, height = options.resizedHeight ?? image.height;
    const format = options.tensorFormat ?? (image.tagName ? "RGBA" : "RGB");
    if (!image.data || width !== image.width || height !== image.height) {
      const bitmap = await createImageBitmap(image), context = canvasOf(width ?? bitmap.width, height ?? bitmap.height);
      context.drawImage(bitmap, 0, 0, context.canvas.width, context.canvas.height);
      image = context.getImageData(0, 0, context.canvas.width, context.canvas.height);
    }
    const { data: pixels } = image, dims = [1, image.height, image.width], count = pixels.length / 4;
    const data = new Float32Array(count * format.length);
    eachSample(count, format, options, (from, to, mean, bias) => (data[to] = (pixels[from] + bias) / mean));
    dims.splice(options.tensorLayout === "NHWC" ? 3 : 1, 0, format.length);
    return new Tensor(data, dims);
  }

  toImageData(options = {}) {
    const [height, width] = this.dims.slice(options.tensorLayout === "NHWC" ? 1 : 2), { data } = this;
    const image = new ImageData(width, height), pixels = image.data.fill(255);
    eachSample(width * height, options.format ?? "RGB", options, (to, from, mean, bias) => {
      pixels[to] = (data[from] - bias) * mean;
    });
    return image;
  }

  toDataURL(options) {
    const image = this.toImageData(options), context = canvasOf(image.width, image.height);
    context.putImageData(image, 0, 0);
    return context.canvas.toDataURL();
  }

  get data() {
    if (!this.cpuData) throw new Error("The tensor is disposed.");
    return this.cpuData;
  }

  get location() {
    return this.dataLocation;
  }

  getData() {
    return new Promise((resolve) => resolve(this.data));
  }

  reshape(dims) {
    return new Tensor(this.type, this.data, dims);
  }

  dispose() {
    Object.assign(this, { cpuData: undefined, dataLocation: "none" });
  }
}

// Apps set these for ONNX Runtime's module, so they count only where they lead to ours.
async function openWith(model, options) {
  const { wasmBinary, wasmPaths } = env.wasm;
  const head = wasmBinary && String.fromCharCode(...new Uint8Array(wasmBinary.slice(0, 4096)));
  const wasm = /opkiln/.test(head) ? wasmBinary : /opkiln/.test(wasmPaths?.wasm) ? wasmPaths.wasm : undefined;
  try {
    return await open(model, { ...options, wasm });
  } catch (error) {
    if (!error.lacksModule || typeof wasmPaths !== "string") throw error;
    return open(model, { ...options, wasm: `${wasmPaths}opkiln.wasm` });
  }
}

export class InferenceSession {
  #session;
  #sizes;

  constructor(session, sizes = {}) {
    this.#session = session;
    this.#sizes = new Map(Object.entries(sizes));
    const describe = ({ name, type, dims, dimNames, items }) => items ? { name, isTensor: false } : {
      name,
      isTensor: true,
      type,
      shape: (dims ?? []).map((size, axis) => size >= 0 ? size : this.#sizes.get(dimNames?.[axis]) ?? dimNames?.[axis] ?? ""),
    };
    this.inputMetadata = session.inputs.map(describe);
    this.outputMetadata = session.outputs.map(describe);
    this.inputNames = session.inputs.map(({ name }) => name);
    this.outputNames = session.outputs.map(({ name }) => name);
  }

  static async create(model, ...rest) {
    if (typeof rest[0] === "number") model = new Uint8Array(model, ...rest.filter(Number.isInteger));
    const { executionProviders = [], externalData = [], freeDimensionOverrides } = rest.find((x) => typeof x === "object") ?? {};
    const providers = executionProviders.map((provider) => provider.name ?? provider);
    if (providers.length > 0 && !providers.includes("wasm") && !providers.includes("cpu")) {
      throw new Error(`no available backend found: opkiln has 'wasm' and 'cpu', and not ${providers.join(" or ")}`);
    }
    const files = Object.fromEntries(externalData.map((file) => [file.path ?? file, file.data ?? file]));
    const threads = env.wasm.numThreads || Math.min(4, Math.ceil((globalThis.navigator?.hardwareConcurrency ?? 1) / 2));
    return new InferenceSession(await openWith(model, { files, threads }), freeDimensionOverrides);
  }

  // deno-lint-ignore require-await -- what it throws must reject.
  async run(feeds, fetches, options) {
    const given = Array.isArray(fetches) ? {} : fetches ?? {};
    let names = Array.isArray(fetches) ? fetches : Object.keys(given).filter((x) => given[x] === null || given[x] instanceof Tensor);
    if (names.length === 0) {
      if (Array.isArray(fetches)) throw new TypeError("'fetches' cannot be an empty array.");
      [names, options] = [undefined, options ?? fetches];
    }
    if (options?.terminate) throw new Error("the run was terminated");
    const inputs = {};
    for (const [name, tensor] of Object.entries(feeds)) {
      const { type, dims, data } = tensor ?? {}, array = TYPES.find(([known]) => known === type)?.[1];
      if (!array || !data) throw new TypeError(`input '${name}' is not a Tensor`);
      this.#checkSizes(name, dims);
      inputs[name] = { type, dims, data: /^(float16|int4)$/.test(type) ? viewed(data, array) : data };
    }
    const outputs = this.#session.run(inputs, names);
    for (const [name, value] of Object.entries(outputs)) {
      if (!value?.dims) throw new Error(`output '${name}' is not a tensor; leave it out of the fetches`);
      const { type, dims, data } = value, room = names && given[name];
      outputs[name] = new Tensor(type, type === "int4" ? viewed(data, Int8Array) : data, dims);
      if (!room) continue;
      if (room.type !== type || `${room.dims}` !== `${dims}`) throw new Error(`output '${name}' is ${type}[${dims}]`);
      type === "string" ? Object.assign(room.data, data) : room.data.set(outputs[name].data);
      outputs[name] = room;
    }
    return outputs;
  }

  #checkSizes(name, dims) {
    this.#session.inputs.find((input) => input.name === name)?.dimNames?.forEach((free, axis) => {
      const size = this.#sizes.get(free) ?? dims[axis];
      if (dims[axis] !== size) throw new Error(`input '${name}' has shape [${dims}], and '${free}' is fixed at ${size}`);
    });
  }

  release() {
    return Promise.resolve(this.#session.close());
  }

  startProfiling() {}
  endProfiling() {}
}

export default { env, InferenceSession, Tensor };
