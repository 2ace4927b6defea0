import { h } from "./dom.js";

export const number = (value) => value.toLocaleString("en");
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const sum = (items, valueOf) => items.reduce((total, item) => total + valueOf(item), 0);
export const largest = (items, valueOf) => items.reduce((most, item) => Math.max(most, valueOf(item)), 0);
export const shortDigest = (digest) => h("code", { title: digest }, digest.slice(0, 12));

/** In powers of ten, as budgets are typed. */
export function size(bytes) {
  const [scale, unit] = [[1e9, "GB"], [1e6, "MB"], [1e3, "KB"]].find(([from]) => bytes >= from) ?? [];
  return h("span.size", { title: counted(bytes, "byte") },
    unit ? `${(bytes / scale).toFixed(1)} ${unit}` : `${bytes} B`);
}

export function growth(bytes) {
  if (bytes === 0) return h("span.faint", "0");
  return h(bytes > 0 ? "span.grew" : "span.shrank", bytes > 0 ? "+" : "−", size(Math.abs(bytes)));
}

const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
export const time = (stamp) => h("time", { datetime: stamp, title: stamp }, dates.format(new Date(stamp)));

export const operatorName = ({ domain, op }) => (domain === "ai.onnx" ? op : `${domain}:${op}`);
export const typeName = (type) => (type === "*" ? "any type" : type);
