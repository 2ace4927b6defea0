// What another version of ONNX Runtime would change, for a product or the fleet.
import { badge, card, choice, h, heading, link, note, nothing, table } from "../dom.js";
import { ORT_FILES, action, fileList, productHeading } from "../parts.js";
import { fetchJson, fileUrl, go, pages } from "../urls.js";

function membersCard({ unloadable, after }, showsProducts) {
  if (!unloadable.length) return card("Members", note("Both versions load every member."));
  const name = ({ product, member }) =>
    h("span.name", link(pages.member(product, member), showsProducts ? `${product}/${member}` : member));
  return card("Members that a version cannot load", table([
    { title: "Member", cell: name },
    { title: "Not loaded by", cell: ({ ort_version: version }) => badge(version, version === after ? "bad" : "plain") },
    { title: "Oldest that can", cell: (entry) => entry.oldest_version || nothing() },
    { title: "Reason", minor: true, cell: (entry) => entry.reasons.map((reason) => h("div.name", reason)) },
  ], unloadable));
}

const facts = ({ versions, types }) =>
  [...versions.map((version) => `version ${version}`), ...types.map((type) => (type === "*" ? "all types" : type))];

function onlyIn(one, other) {
  const own = facts(one).filter((fact) => !facts(other).includes(fact));
  return own.length ? own.join(", ") : nothing();
}

function kernelsCard({ kernels }) {
  if (!kernels.length) return card("Kernels", note("Both builds have the same kernels and types."));
  const change = ({ before, after }) => (!before.versions.length ? "add" : !after.versions.length ? "remove" : "change");
  const name = ({ domain, op }) => (domain === "ai.onnx" ? op : `${domain}:${op}`);
  return card("Kernels", table([
    { title: "Operator", cell: (kernel) => h("span.change", action(change(kernel)), h("span.name", name(kernel))) },
    { title: "Comes", cell: ({ before, after }) => onlyIn(after, before) },
    { title: "Goes", cell: ({ before, after }) => onlyIn(before, after) },
  ], kernels));
}

function downloadsCard({ unloadable, after }, product) {
  if (unloadable.some((entry) => entry.ort_version === after)) return null;
  const file = ([name, text]) => [fileUrl({ product }, name, { "ort-version": after }), name, text];
  return card(`Downloads for ${after}`, fileList(ORT_FILES.map(file)));
}

export async function upgradeView({ product, from, to }) {
  const preview = await fetchJson(fileUrl({ product }, "upgrade.json", { from, to }));
  const chosen = { from: preview.before, to: preview.after };
  const versions = preview.known_versions.map((version) => [version, version]).reverse();
  const pick = (label, side) =>
    choice(label, versions, chosen[side], (version) => go(pages.upgrade(product, { ...chosen, [side]: version })));
  const fields = h("div.fields", pick("From", "from"), pick("To", "to"));
  const content = [
    product
      ? productHeading(product, "upgrade", fields)
      : heading("Upgrade", { summary: "From one version of ONNX Runtime to another.", aside: fields }),
    preview.warnings.map((warning) => h("p.notice", warning)),
    membersCard(preview, !product),
    kernelsCard(preview),
    downloadsCard(preview, product),
  ];
  return { title: product ? `Upgrade · ${product}` : "Upgrade", content };
}
