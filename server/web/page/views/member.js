import { badge, card, figures, h, heading, nothing, table } from "../dom.js";
import { number, operatorName, shortDigest, size, sum } from "../format.js";
import { fleetTrail, wholeSize } from "../parts.js";
import { fetchJson, fileUrl } from "../urls.js";

const isOptimizers = (use) => use.origin.endsWith("optimizer");

function signature({ inputs, outputs }) {
  const listed = (types) => types.map((type) => type || "–").join(", ");
  return h("code", [listed(inputs), listed(outputs)].filter(Boolean).join(" → ") || "*");
}

function usesTable(uses, ...lastColumns) {
  const sorted = uses.sort((a, b) => a.op.localeCompare(b.op, "en") || a.version - b.version);
  return h("div.uses", table([
    { title: "Operator", cell: (use) => [h("b", use.op), " ", h("span.faint", use.version || ""),
      use.domain !== "ai.onnx" && h("div.faint", use.domain)] },
    { title: "Types", cell: (use) => [signature(use), h("div.faint", use.features.join(", ")),
      use.architectures.length > 0 && h("div.faint", `on ${use.architectures.join(", ")}`)] },
    ...lastColumns,
  ], sorted, 300));
}

function filesCard({ external_files: given, absent_files: absent }) {
  const [sent, lacking] = [new Set(given.map((file) => file.location)), new Set(absent)];
  const files = [...absent.filter((location) => !sent.has(location)).map((location) => ({ location })), ...given];
  const mark = (file) => (lacking.has(file.location)
    ? badge(file.digest ? "too short" : "absent", "bad")
    : file.withheld && badge("withheld"));
  return files.length > 0 && card("External files", table([
    { title: "Location", cell: (file) => h("span.name", file.location, " ", mark(file)) },
    { title: "SHA-256", minor: true, cell: (file) => (file.digest ? shortDigest(file.digest) : nothing()) },
    { title: "Size", numeric: true, cell: (file) => (file.digest ? size(Number(file.size)) : nothing()) },
  ], files));
}

export async function memberView({ product, name = "" }) {
  const [{ members }, { uses }] = await Promise.all([
    fetchJson(fileUrl({ product }, "members.json")),
    fetchJson(fileUrl({ product }, "uses.json", { member: name })),
  ]);
  const member = members.find((candidate) => candidate.name === name);
  const stated = uses.filter((use) => !isOptimizers(use));
  const derived = uses.filter(isOptimizers);
  const nodeNames = (use) => h("div.name.faint", use.node_names.join(", "));
  const content = [
    heading(name, { trail: fleetTrail(product), summary: h("code.name", `SHA-256 ${member.digest}`) }),
    figures(
      ["Format", member.format],
      ["Size", size(wholeSize(member))],
      ["Operators", number(new Set(stated.map(operatorName)).size)],
      ["Nodes", number(sum(stated, (use) => (use.origin === "node" ? use.nodes : 0)))],
    ),
    member.warnings.length > 0 &&
      card("Warnings", h("ul.warnings", member.warnings.map((warning) => h("li", warning)))),
    filesCard(member),
    card("What it needs", usesTable(stated,
      { title: "Nodes", numeric: true, cell: (use) => (use.nodes ? number(use.nodes) : nothing()) },
      { title: "Such as", minor: true,
        cell: (use) => [use.origin !== "node" && h("div", use.origin), nodeNames(use)] })),
    derived.length > 0 && card(null, h("details",
      h("summary", `What ONNX Runtime’s optimisers may turn it into (${number(derived.length)})`),
      usesTable(derived, { title: "By", minor: true, cell: (use) => use.origin }))),
  ];
  return { title: `${name} · ${product}`, content };
}
