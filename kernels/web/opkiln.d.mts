/** The array that holds each element type. Floats below 32 bits are given as their bits. */
export interface Arrays {
  float32: Float32Array;
  float64: Float64Array;
  int8: Int8Array;
  int16: Int16Array;
  int32: Int32Array;
  int64: BigInt64Array;
  uint8: Uint8Array;
  uint16: Uint16Array;
  uint32: Uint32Array;
  uint64: BigUint64Array;
  bool: Uint8Array;
  string: string[];
  float16: Uint16Array;
  bfloat16: Uint16Array;
  float8e4m3fn: Uint8Array;
  float8e4m3fnuz: Uint8Array;
  float8e5m2: Uint8Array;
  float8e5m2fnuz: Uint8Array;
  float8e8m0: Uint8Array;
  // These are packed, lowest bits first.
  float4e2m1: Uint8Array;
  int4: Uint8Array;
  uint4: Uint8Array;
  int2: Uint8Array;
  uint2: Uint8Array;
}

export type ElementType = keyof Arrays;

/** Its elements are in row-major order. */
export type Tensor = { [T in ElementType]: { type: T; dims: number[]; data: Arrays[T] } }[ElementType];

export interface Input {
  /** The default is the type that the model declares. */
  type?: ElementType;
  dims: readonly number[];
  data: Arrays[ElementType];
}

/** A sequence is an array, a map is a Map, and an optional is its value or null. Keys of int64 are bigints. */
export type Value<T = Tensor> = T | Value<T>[] | Map<string | bigint | number, string | bigint | number> | null;

/** An input or output, as the model declares it. */
export interface Declared {
  name: string;
  type: ElementType | "undefined" | "sequence" | "map" | "optional";
  /** -1 for a dimension that the model leaves open, and null if it leaves the rank open. */
  dims: number[] | null;
  /** The name of each dimension, or "", if the model names any. */
  dimNames?: string[];
  /** What a sequence or an optional holds; a map's keys and values. */
  items?: Declared[];
}

/** Each session has a memory of its own. If it is not closed, that is collected with it. */
export interface Session {
  readonly inputs: readonly Declared[];
  /** Inputs with an initializer, which a run may leave out. */
  readonly overridableInputs: readonly Declared[];
  readonly outputs: readonly Declared[];
  /** How many it has, with the caller's. */
  readonly threads: number;
  /** The size of its memory, which never shrinks. */
  readonly memoryBytes: number;
  /**
   * Computes the model, and blocks the calling thread meanwhile. The outputs, or those that are `wanted`, are the
   * caller's to keep. Throws an Error that names the cause, and stays usable.
   * For a model whose outputs are not all tensors, call `run<Value>`.
   */
  run<Output extends Value = Tensor>(
    inputs: Record<string, Value<Input>>,
    wanted?: readonly string[],
  ): Record<string, Output>;
  /**
   * Gives a function that computes the model from what the arrays of `inputs` then hold, into the arrays of `outputs`.
   * After its first call it makes no garbage. One array may be both an input and an output, as a state is.
   * Bind once: the session keeps room for the inputs until it is closed.
   */
  bind(inputs: Record<string, Input>, outputs: Record<string, Exclude<Arrays[ElementType], string[]>>): () => void;
  /** Ends its threads, and lets go of its memory. */
  close(): void;
}

/** A string is a URL, or in Node also a path. All but bytes go into the session's memory as they arrive. */
export type Source = ArrayBufferLike | ArrayBufferView | string | URL | Blob | Response | ReadableStream<Uint8Array>;

/** An input that the node leaves out is null. Attributes of int64 are numbers, and a list is an array. */
export type Operator = (
  inputs: (Tensor | null)[],
  attributes: Record<string, number | string | number[] | string[] | Tensor>,
) => Tensor[];

export interface Options {
  /** The default is the opkiln.wasm beside this module. */
  wasm?: ArrayBuffer | ArrayBufferView | string | URL | WebAssembly.Module;
  /** External weights, by their location in the model. For a model from a URL or a path, the default is beside it. */
  files?: Record<string, Source>;
  /**
   * With the caller's; the default is 1. A session has only one where the page is not cross-origin isolated, or where
   * `wasm` is a compiled module.
   */
  threads?: number;
  /** By "DOMAIN:OP", for a product with `opkiln set --custom-ops`. */
  customOps?: Record<string, Operator>;
  /** In bytes; the default is 4 GiB. What would pass it fails. */
  maxMemory?: number;
}

/** Loads an .onnx or .ort file, whose bytes are not needed afterwards. */
export function open(model: Source, options?: Options): Promise<Session>;

/** By ONNX's number for it, each type's name and the constructor of its array. */
export const TYPES: readonly (readonly [name: string, array?: new (length: number) => Arrays[ElementType]])[];
