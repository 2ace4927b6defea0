/** The API of onnxruntime-web, as far as it is about the CPU. */

import type { Arrays } from "./opkiln.mjs";

export declare const env: Env;

export interface Env {
  wasm: Env.WebAssemblyFlags;
  readonly versions: { readonly common: string; readonly web?: string; readonly node?: string };
  /** These have no effect. */
  logLevel?: "verbose" | "info" | "warning" | "error" | "fatal";
  debug?: boolean;
  trace?: boolean;
  webgl: Record<string, unknown>;
  webgpu: Record<string, unknown>;
}

export declare namespace Env {
  interface WebAssemblyFlags {
    /** For each session made from now on. The default, 0, is half the cores, and at most 4. */
    numThreads?: number;
    /**
     * A prefix is where to look for opkiln.wasm if it is not beside this module. `wasm` counts if it has "opkiln" in it.
     */
    wasmPaths?: string | { wasm?: string | URL; mjs?: string | URL };
    /** It counts if it is an opkiln.wasm. */
    wasmBinary?: ArrayBufferLike | Uint8Array;
    /** These have no effect. */
    proxy?: boolean;
    simd?: boolean | "fixed" | "relaxed";
    initTimeout?: number;
    trace?: boolean;
  }
}

export interface TypedTensor<T extends Tensor.Type> {
  readonly type: T;
  readonly dims: readonly number[];
  readonly size: number;
  readonly data: Tensor.DataTypeMap[T];
  readonly location: Tensor.DataLocation;
  getData(releaseData?: boolean): Promise<Tensor.DataTypeMap[T]>;
  reshape(dims: readonly number[]): TypedTensor<T>;
  dispose(): void;
  toImageData(options?: ImageOptions & { format?: ImageFormat }): ImageData;
  toDataURL(options?: ImageOptions & { format?: ImageFormat }): string;
}

export type Tensor = TypedTensor<Tensor.Type>;
export type OnnxValue = Tensor;

export declare namespace Tensor {
  /** A float16 is its bits, or in a Float16Array where the engine has one. */
  interface DataTypeMap extends Omit<Arrays, "bfloat16" | `float${4 | 8}${string}` | `${"" | "u"}int${2 | 4}`> {
    /** Two in a byte. */
    int4: Int8Array;
    uint4: Uint8Array;
  }
  type Type = keyof DataTypeMap;
  type DataType = DataTypeMap[Type];
  type ElementType = number | bigint | boolean | string;
  type DataLocation = "none" | "cpu" | "cpu-pinned" | "texture" | "gpu-buffer" | "ml-tensor";
}

export type ImageFormat = "RGB" | "RGBA" | "BGR" | "RBG";

export interface ImageOptions {
  tensorLayout?: "NCHW" | "NHWC";
  /** A number of a tensor is (sample + bias) / mean. The defaults are 0 and 255. */
  norm?: { bias?: number | readonly number[]; mean?: number | readonly number[] };
}

type Dims = readonly number[];
type PlainType = Exclude<Tensor.Type, "float16" | "bool" | "int4" | "uint4">;
type TypeOf<Data> = { [T in PlainType]: Data extends Tensor.DataTypeMap[T] ? T : never }[PlainType];

export declare const Tensor: {
  new <T extends Tensor.Type>(
    type: T,
    data: Tensor.DataTypeMap[T] | Uint8ClampedArray | readonly Tensor.ElementType[],
    dims?: Dims,
  ): TypedTensor<T>;
  new <Data extends Tensor.DataType>(data: Data, dims?: Dims): TypedTensor<TypeOf<Data>>;
  new (data: readonly boolean[], dims?: Dims): TypedTensor<"bool">;
  new (data: Uint8ClampedArray, dims?: Dims): TypedTensor<"uint8">;
  fromPinnedBuffer<T extends Tensor.Type>(type: T, data: Tensor.DataTypeMap[T], dims?: Dims): TypedTensor<T>;
  fromImage(
    image: ImageData | HTMLImageElement | ImageBitmap | string,
    options?: ImageOptions & { tensorFormat?: ImageFormat; resizedWidth?: number; resizedHeight?: number },
  ): Promise<TypedTensor<"float32">>;
};

export declare namespace InferenceSession {
  type OnnxValueMapType = { readonly [name: string]: Tensor };
  type FeedsType = OnnxValueMapType;
  type ReturnType = OnnxValueMapType;
  /** A tensor receives the output of that name. */
  type FetchesType = readonly string[] | { readonly [name: string]: Tensor | null };
  type ExecutionProviderConfig = string | { readonly name: string; readonly [option: string]: unknown };

  interface SessionOptions {
    /** If it is not empty, it must have "wasm" or "cpu". */
    executionProviders?: readonly ExecutionProviderConfig[];
    externalData?: readonly (string | { path: string; data: string | Blob | Uint8Array | ArrayBufferLike })[];
    freeDimensionOverrides?: { readonly [name: string]: number };
    /** The others have no effect. */
    [option: string]: unknown;
  }

  interface RunOptions {
    terminate?: boolean;
    /** These have no effect. */
    logSeverityLevel?: 0 | 1 | 2 | 3 | 4;
    logVerbosityLevel?: number;
    tag?: string;
    extra?: Record<string, unknown>;
  }

  type ValueMetadata =
    | { readonly name: string; readonly isTensor: false }
    | { readonly name: string; readonly isTensor: true; readonly type: Tensor.Type; readonly shape: readonly (number | string)[] };
}

export declare class InferenceSession {
  private constructor();

  static create(model: string | ArrayBufferLike | Uint8Array, options?: InferenceSession.SessionOptions): Promise<InferenceSession>;
  static create(
    buffer: ArrayBufferLike,
    byteOffset: number,
    byteLength?: number,
    options?: InferenceSession.SessionOptions,
  ): Promise<InferenceSession>;

  readonly inputNames: readonly string[];
  readonly outputNames: readonly string[];
  readonly inputMetadata: readonly InferenceSession.ValueMetadata[];
  readonly outputMetadata: readonly InferenceSession.ValueMetadata[];

  run(feeds: InferenceSession.FeedsType, options?: InferenceSession.RunOptions): Promise<InferenceSession.ReturnType>;
  run(
    feeds: InferenceSession.FeedsType,
    fetches: InferenceSession.FetchesType,
    options?: InferenceSession.RunOptions,
  ): Promise<InferenceSession.ReturnType>;
  release(): Promise<void>;

  /** These have no effect. */
  startProfiling(): void;
  endProfiling(): void;
}

declare const onnxruntime: { env: Env; InferenceSession: typeof InferenceSession; Tensor: typeof Tensor };
export default onnxruntime;
