// Where a library's bytes go: a tile for each kernel, with an area in proportion.
import { h, table } from "./dom.js";
import { counted, size, sum } from "./format.js";

const ASPECT = 2.4; // Of the picture on a wide screen.

/** Halves the parts, which come largest first, by weight, and cuts the box across its longer side. */
function layOut(parts, box) {
  if (parts.length === 1) return [{ ...parts[0], ...box }];
  const total = sum(parts, (part) => part.bytes);
  let count = 1;
  let weight = parts[0].bytes;
  while (count < parts.length - 1 && weight + parts[count].bytes / 2 < total / 2) weight += parts[count++].bytes;
  const [start, extent] = box.width * ASPECT > box.height ? ["x", "width"] : ["y", "height"];
  const cut = (box[extent] * weight) / total;
  return [
    ...layOut(parts.slice(0, count), { ...box, [extent]: cut }),
    ...layOut(parts.slice(count), { ...box, [start]: box[start] + cut, [extent]: box[extent] - cut }),
  ];
}

function tile({ name, kind, bytes, types, x, y, width, height }) {
  const title = [`${name}: ${counted(bytes, "byte")}`, ...types].join("\n");
  return h(`div.tile.${kind}`, { title, "--x": x, "--y": y, "--width": width, "--height": height },
    h("div", h("b", name), size(bytes)));
}

/** A library from before 0.2 has no parts. */
function runtimeParts({ runtime_bytes: bytes, runtime_parts: parts }) {
  const lines = (fast) => parts.filter((part) => part.is_fast_path === fast)
    .map((part) => `${part.title}: ${counted(part.bytes, "byte")}`);
  const fast = sum(parts, (part) => (part.is_fast_path ? part.bytes : 0));
  return [
    { name: "Runtime", kind: "runtime", bytes: bytes - fast, types: lines(false) },
    ...(fast ? [{ name: "Fast paths", kind: "runtime", bytes: fast, types: lines(true) }] : []),
  ];
}

export function treemap(library) {
  const parts = [
    ...runtimeParts(library),
    { name: "Headers, padding", kind: "padding", bytes: library.padding_bytes, types: [] },
    ...library.kernels.map(({ op, bytes, types }) => ({ name: op, kind: "kernel", bytes, types })),
  ].sort((a, b) => b.bytes - a.bytes);
  const tiles = layOut(parts.filter((part) => part.bytes > 0), { x: 0, y: 0, width: 1, height: 1 });
  const columns = [
    { title: "Part", cell: (part) => part.name },
    { title: "Types", minor: true, cell: (part) => part.types.map((line) => h("div.faint", line)) },
    { title: "Share", numeric: true, cell: (part) => `${((100 * part.bytes) / library.bytes).toFixed(1)}%` },
    { title: "Size", numeric: true, cell: (part) => size(part.bytes) },
  ];
  const label = `Where the bytes go; the largest part is ${parts[0].name}. The table below has them all.`;
  return [
    h("div.treemap", { role: "img", "aria-label": label }, tiles.map(tile)),
    h("details", h("summary", "Every part, with its types"), table(columns, parts, parts.length)),
  ];
}
