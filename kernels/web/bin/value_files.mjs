// ONNX's TensorProto, SequenceProto, MapProto and OptionalProto, to and from the values of opkiln.mjs.
import { Buffer } from "node:buffer";

import { TYPES } from "../lib/opkiln.mjs";

const TENSOR = { dims: 1, type: 2, floats: 4, int32s: 5, strings: 6, int64s: 7, name: 8, raw: 9, doubles: 10, uint64s: 11 };
const HOLDER = { name: 1, kind: 2, integerKeys: 3, stringKeys: 4, values: 5 };
// Sequences and optionals number their items' kind, and keep the items in the field two above that number.
const kindOf = ({ type }) => ({ sequence: 3, map: 4, optional: 5 })[type] ?? 1;
const [VARINT, FIXED64, BYTES, FIXED32] = [0, 1, 2, 5];

class Cursor {
  at = 0;

  constructor(bytes) {
    this.bytes = bytes;
  }

  get isDone() {
    return this.at >= this.bytes.length;
  }

  take(count) {
    if (count > this.bytes.length - this.at) throw new Error("it is truncated");
    return this.bytes.subarray(this.at, this.at += count);
  }

  varint() {
    for (let number = 0n, shift = 0n;; shift += 7n) {
      const [byte] = this.take(1);
      number |= BigInt(byte & 127) << shift;
      if (byte < 128) return BigInt.asIntN(64, number);
    }
  }
}

// Gives a function from a field's number to its values: bigints, or bytes.
function fieldsOf(bytes) {
  const fields = [];
  for (const cursor = new Cursor(bytes); !cursor.isDone; ) {
    const key = Number(cursor.varint()), wire = key & 7;
    const size = wire === BYTES ? Number(cursor.varint()) : { [FIXED64]: 8, [FIXED32]: 4 }[wire];
    if (wire !== VARINT && !(size >= 0)) throw new Error("it is no message of ONNX's");
    (fields[key >>> 3] ??= []).push(wire === VARINT ? cursor.varint() : cursor.take(size));
  }
  return (number) => fields[number] ?? [];
}

// Packed or not.
function integersIn(values) {
  return values.flatMap((value) => {
    if (typeof value === "bigint") return value;
    const numbers = [];
    for (const cursor = new Cursor(value); !cursor.isDone; ) numbers.push(cursor.varint());
    return numbers;
  });
}

function readTensor(bytes) {
  const field = fieldsOf(bytes), [type, array] = TYPES[field(TENSOR.type)[0]] ?? [];
  if (!array) throw new Error("it has no type that opkiln knows");
  const dims = integersIn(field(TENSOR.dims)).map(Number);
  if (type === "string") return { type, dims, data: field(TENSOR.strings).map(String) };
  const raw = [TENSOR.raw, TENSOR.floats, TENSOR.doubles].flatMap(field);
  if (raw.length > 0) return { type, dims, data: new array(new Uint8Array(Buffer.concat(raw)).buffer) };
  const integers = integersIn([TENSOR.int32s, TENSOR.int64s, TENSOR.uint64s].flatMap(field));
  return { type, dims, data: array.from(integers, /int64/.test(type) ? BigInt : Number) };
}

export function nameIn(bytes, declared) {
  return fieldsOf(bytes)(declared.items ? HOLDER.name : TENSOR.name)[0]?.toString();
}

export function readValue(bytes, declared) {
  if (!declared.items) return readTensor(bytes);
  const field = fieldsOf(bytes), [first, second] = declared.items;
  if (field(TENSOR.raw).length + field(TENSOR.name).length > 0) {
    throw new Error("it is a TensorProto, and the model wants a sequence, a map or an optional");
  }
  if (declared.type === "map") {
    const keys = first.type === "string" ? field(HOLDER.stringKeys).map(String) : integersIn(field(HOLDER.integerKeys));
    const values = readValue(Buffer.concat(field(HOLDER.values)), { type: "sequence", items: [second] });
    if (values.length !== keys.length) throw new Error("the map has not one value for each key");
    return new Map(keys.map((key, i) => [key, values[i].data[0]]));
  }
  const items = field(kindOf(first) + 2).map((item) => readValue(item, first));
  return declared.type === "sequence" ? items : (items[0] ?? null);
}

function varint(number) {
  const bytes = [];
  for (number = BigInt.asUintN(64, BigInt(number)); number > 127n; number >>= 7n) bytes.push(Number(number & 127n) | 128);
  return Buffer.from([...bytes, Number(number)]);
}

// Of pairs of a field's number and a number, a text or a typed array.
function message(fields) {
  return Buffer.concat(fields.flatMap(([field, value]) => {
    if (typeof value === "number" || typeof value === "bigint") return [varint(field << 3), varint(value)];
    const bytes = typeof value === "string" ? Buffer.from(value) : Buffer.from(value.buffer, value.byteOffset, value.byteLength);
    return [varint(field << 3 | BYTES), varint(bytes.length), bytes];
  }));
}

const numberOf = (type) => TYPES.findIndex(([name]) => name === type);

export function writeValue(value, { name = "", type, items }) {
  if (!items) {
    const elements = value.type === "string" ? value.data.map((text) => [TENSOR.strings, text]) : [[TENSOR.raw, value.data]];
    const dims = value.dims.map((size) => [TENSOR.dims, size]);
    return message([[TENSOR.name, name], ...dims, [TENSOR.type, numberOf(value.type)], ...elements]);
  }
  const [first, second] = items;
  if (type === "map") {
    const [, array] = TYPES[numberOf(second.type)];
    const values = Array.from(value.values(), (one) => ({ type: second.type, dims: [], data: array.of(one) }));
    return message([
      [HOLDER.name, name],
      [HOLDER.kind, numberOf(first.type)],
      ...Array.from(value.keys(), (key) => [first.type === "string" ? HOLDER.stringKeys : HOLDER.integerKeys, key]),
      [HOLDER.values, writeValue(values, { type: "sequence", items: [second] })],
    ]);
  }
  const all = type === "sequence" ? value : value === null ? [] : [value], kind = kindOf(first);
  const kindField = [HOLDER.kind, all.length > 0 || type === "sequence" ? kind : 0];
  return message([[HOLDER.name, name], kindField, ...all.map((item) => [kind + 2, writeValue(item, first)])]);
}
