import { badge, card, emptyState, figures, h, heading, link, nothing, table } from "../dom.js";
import { number, size, sum } from "../format.js";
import { budgetUse, downloadsCard, modelsOf, shipped } from "../parts.js";
import { fetchJson, pages } from "../urls.js";

export const firstStep = () =>
  emptyState("No models yet",
    "Upload a product’s .onnx or .ort files to see its operators, its types and the size of its library.",
    "opkiln upload --product camera models/");

// A line for each of a product's targets.
const perTarget = (render) => (product) =>
  product.targets.length ? product.targets.map((state) => h("div.line", render(state))) : nothing();

const librarySize = ({ bytes }) => (bytes ? size(bytes) : h("span.faint", "not built"));

function libraries(product) {
  if (product.has_obstacles) return link(pages.product(product.name), badge("cannot be built", "bad"));
  return product.targets.length ? perTarget((state) => librarySize(shipped(state)))(product) : librarySize({});
}

const isOver = ({ bytes, budget }) => budget > 0 && bytes > budget;

function modelsSize(product) {
  const models = modelsOf(product);
  return [models.bytes ? size(models.bytes) : nothing(), isOver(models) && [" ", badge("over", "bad")]];
}

const columns = [
  { title: "Product", cell: (product) => h("b.name", link(pages.product(product.name), product.name)) },
  { title: "Models", numeric: true, cell: (product) => number(product.members) },
  { title: "Their size", numeric: true, minor: true, cell: modelsSize },
  { title: "Live releases", numeric: true, minor: true, cell: (product) => product.live_releases || nothing() },
  { title: "ONNX Runtime", minor: true,
    cell: (product) => [product.ort_version, ...product.architectures].filter(Boolean).join(", ") || nothing() },
  { title: "Target", minor: true, cell: perTarget((state) => state.target) },
  { title: "Library", numeric: true, cell: libraries },
  { title: "Budget", cell: perTarget((state) => budgetUse(shipped(state))) },
];

export async function fleetView() {
  const { products } = await fetchJson("products.json");
  if (!products.length) return { title: "Fleet", live: true, content: [heading("Fleet"), firstStep()] };
  const built = products.flatMap((product) => product.targets).map(shipped).filter((state) => state.bytes);
  // One config serves one version, so a mixed fleet has its own in the upgrade view, where that is chosen.
  const isMixed = new Set(products.map((product) => product.ort_version)).size > 1;
  const content = [
    heading("Fleet"),
    figures(
      ["Products", number(products.length)],
      ["Models", number(sum(products, (product) => product.members))],
      ["Libraries", number(built.length)],
      ["Over budget", number([...built, ...products.map(modelsOf)].filter(isOver).length)],
    ),
    card("Products", table(columns, products, 200)),
    isMixed ? downloadsCard({}, null, []) : downloadsCard({}),
  ];
  return { title: "Fleet", content };
}
