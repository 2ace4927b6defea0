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
  /** What a sequence or an optional holds; a map's keys and values. */
  items?: Declared[];
}

/** Each session has a memory of its own, which is collected with it. */
export interface Session {
  readonly inputs: readonly Declared[];
  /** Inputs with an initializer, which a run may leave out. */
  readonly overridableInputs: readonly Declared[];
  readonly outputs: readonly Declared[];
  /**
   * Computes the model on the calling thread. The outputs are the caller's to keep.
   * Throws an Error that names the cause, and stays usable.
   * For a model whose outputs are not all tensors, call `run<Value>`.
   */
  run<Output extends Value = Tensor>(inputs: Record<string, Value<Input>>): Record<string, Output>;
}

export interface Options {
  /** The default is the opkiln.wasm beside this module. */
  wasm?: ArrayBuffer | ArrayBufferView | WebAssembly.Module;
}

/** Loads the bytes of an .onnx or .ort file, which are not needed afterwards. */
export function open(model: ArrayBuffer | ArrayBufferView, options?: Options): Promise<Session>;
