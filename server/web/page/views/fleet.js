import { card, emptyState, figures, h, heading, link, nothing, table } from "../dom.js";
import { number, size, sum } from "../format.js";
import { budgetUse, downloadsCard } from "../parts.js";
import { fetchJson, pages } from "../urls.js";

export const firstStep = () =>
  emptyState("No models yet",
    "Upload a product’s .onnx or .ort files to see its operators, its types and the size of its library.",
    "opkiln upload --product camera models/");

// A line for each of a product's targets.
const perTarget = (render) => (product) =>
  product.targets.length ? product.targets.map((state) => h("div.line", render(state))) : nothing();

const columns = [
  { title: "Product", cell: (product) => h("b.name", link(pages.product(product.name), product.name)) },
  { title: "Models", numeric: true, cell: (product) => number(product.members) },
  { title: "Live releases", numeric: true, minor: true, cell: (product) => product.live_releases || nothing() },
  { title: "ONNX Runtime", minor: true, cell: (product) => product.ort_version || nothing() },
  { title: "Target", minor: true, cell: perTarget((state) => state.target) },
  { title: "Library", numeric: true, cell: perTarget((state) => (state.bytes ? size(state.bytes) : nothing())) },
  { title: "Budget", cell: perTarget(budgetUse) },
];

export async function fleetView() {
  const { products } = await fetchJson("products.json");
  if (!products.length) return { title: "Fleet", live: true, content: [heading("Fleet"), firstStep()] };
  const libraries = products.flatMap((product) => product.targets).filter((state) => state.bytes);
  // One config serves one version, so a mixed fleet has its own in the upgrade view, where that is chosen.
  const isMixed = new Set(products.map((product) => product.ort_version)).size > 1;
  const content = [
    heading("Fleet"),
    figures(
      ["Products", number(products.length)],
      ["Models", number(sum(products, (product) => product.members))],
      ["Libraries", number(libraries.length)],
      ["Over budget", number(libraries.filter(({ bytes, budget }) => budget && bytes > budget).length)],
    ),
    card("Products", table(columns, products, 200)),
    isMixed ? downloadsCard({}, null, []) : downloadsCard({}),
  ];
  return { title: "Fleet", content };
}
