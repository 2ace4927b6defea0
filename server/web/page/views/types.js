// The heat map, and the models behind one of its cells.
import { card, choice, h, heading, link, note, table } from "../dom.js";
import { counted, operatorName, sum, typeName } from "../format.js";
import { heatMap } from "../heat_map.js";
import { fleetTrail, productHeading } from "../parts.js";
import { fetchJson, fileUrl, go, pages } from "../urls.js";
import { firstStep } from "./fleet.js";

// A common cell has every model of the fleet, so only the first few products are opened unasked.
const OPEN_PRODUCTS = 8;
const OPEN_MODELS = 100;

const usage = async (product, parameters) => (await fetchJson(fileUrl({ product }, "usage.json", parameters))).rows;

async function fleetHeading() {
  const { products } = await fetchJson("products.json");
  const options = [["", "Whole fleet"], ...products.map(({ name }) => [name, name])];
  return heading("Operators by type", {
    summary: "How many models need each kernel. Open a cell to see which.",
    aside: products.length > 0 && choice("Product", options, "", (name) => go(pages.types(name))),
  });
}

export async function typesView({ product }) {
  const [head, operators, cells] = await Promise.all([
    product ? productHeading(product, "types") : fleetHeading(),
    usage(product),
    usage(product, { by: "operator,type" }),
  ]);
  const empty = product ? card(null, note("No member of this product names an operator.")) : firstStep();
  const content = [head, cells.length ? heatMap(product, operators, cells) : empty];
  return { title: product ? `Types · ${product}` : "Types", content };
}

async function modelsTable(product, cell) {
  return table([
    { cell: (row) => h("span.name", link(pages.member(product, row.model), row.model)) },
    { numeric: true, cell: (row) => h("span.faint.line", counted(row.nodes, "node")) },
  ], await usage(product, { ...cell, by: "model" }));
}

async function productGroup({ product, models }, cell, open) {
  const summary = h("summary", h("b", product), " ", h("span.faint", counted(models, "model")));
  if (open) return h("details.group", { open }, summary, await modelsTable(product, cell));
  const group = h("details.group", summary);
  const fill = async () => group.append(await modelsTable(product, cell).catch((error) => note(error.message)));
  group.addEventListener("toggle", fill, { once: true });
  return group;
}

export async function usersView({ product, domain = "ai.onnx", op = "", type = "" }) {
  const cell = { domain, op, type };
  const rows = await usage(product, { ...cell, by: "product" });
  let modelsAbove = 0;
  const groups = await Promise.all(rows.map((row, index) => {
    const open = index < OPEN_PRODUCTS && modelsAbove < OPEN_MODELS;
    modelsAbove += row.models;
    return productGroup(row, cell, open);
  }));
  const title = [operatorName(cell), typeName(type)].filter(Boolean).join(" · ");
  const total = (noun) => counted(sum(rows, (row) => row[`${noun}s`]), noun);
  const summary = rows.length
    ? `${total("node")} in ${total("model")} of ${counted(rows.length, "product")}.`
    : "No model needs this.";
  const trail = [...fleetTrail(product), link(pages.types(product), "Types")];
  return { title, content: [heading(title, { trail, summary }), rows.length > 0 && card(null, groups)] };
}
