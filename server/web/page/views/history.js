import { badge, card, h, inSteps, link } from "../dom.js";
import { counted, shortDigest, size, sum, time } from "../format.js";
import { action, productHeading } from "../parts.js";
import { fetchJson, fileUrl, pages } from "../urls.js";

const FIRST_CHANGES = 50;

function describe(product, { action: name, subject, detail, external_files: files }) {
  if (name === "budget") return [subject, ": ", Number(detail) ? size(Number(detail)) : "none"];
  if (name === "set") return [subject, ": ", detail || "the default"];
  if (name === "release" || name === "retire") return link(pages.release(product, subject), subject);
  const weights = files.length > 0 && [" with ",
    files.length === 1 ? shortDigest(files[0].digest) : counted(files.length, "file"),
    " of ", size(sum(files, (file) => Number(file.size)))];
  return [subject, " ", detail && h("span.faint", shortDigest(detail), weights)];
}

function entry(product, { revision, time: stamp, attribution, identity, items }) {
  const list = h("ul.changes");
  const line = (item) => h("li", action(item.action), h("span.name", describe(product, item)));
  return h("li",
    h("div", h("b", `Revision ${revision}`), attribution?.author && h("span.name", ` by ${attribution.author}`),
      h("div.faint", time(stamp)), identity && h("div.faint.name", `Signed in as ${identity}`),
      attribution?.labels.map((label) => badge(label))),
    h("div", list, inSteps(list, items, line, 8)));
}

export async function historyView({ product, limit }) {
  const count = Number(limit) || FIRST_CHANGES;
  const { changes } = await fetchJson(fileUrl({ product }, "history.json", { limit: count }));
  const content = [
    productHeading(product, "history"),
    card(null, h("ol.history", changes.map((change) => entry(product, change))),
      changes.at(-1)?.revision > 1 && link(pages.product(product, "history", { limit: 4 * count }), "Show older")),
  ];
  return { title: `History · ${product}`, content };
}
