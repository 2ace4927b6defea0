import { card, emptyState, figures, h, inSteps, link, nothing } from "../dom.js";
import { number, shortDigest, size } from "../format.js";
import { budgetUse, downloadsCard, membersCard, modelsOf, productHeading, shipped, targetChoice } from "../parts.js";
import { treemap } from "../treemap.js";
import { fetchJson, fileUrl, go, libraryUrl, pages, request } from "../urls.js";

/** The bundle of the product as it is now, or the server's reason for having none. */
async function currentBundle(product, target) {
  const url = libraryUrl({ product }, target, "tar");
  try {
    // Only a GET brings a refusal's message.
    await request(url, { method: "HEAD" }).catch(() => request(url));
    return { bundle: { target } };
  } catch (error) {
    return { refusal: error.message };
  }
}

function warningsCard(product, members) {
  const warnings = members.flatMap(({ name, warnings }) => warnings.map((text) => ({ name, text })));
  if (!warnings.length) return null;
  const list = h("ul.warnings");
  const item = ({ name, text }) => h("li", link(pages.member(product, name), name), " ", text);
  return card("Warnings", list, inSteps(list, warnings, item, 8));
}

function obstaclesCard(obstacles) {
  const list = h("ul.warnings");
  return card("opkiln cannot build a library for this product",
    list, inSteps(list, obstacles, (text) => h("li", text), 8),
    h("p.note", "Its config and header for ONNX Runtime are unaffected."));
}

function libraryCard(product, state, library, refusal, obstacles) {
  if (!library && obstacles.length) return null;
  if (!library) {
    const target = state ? ` --target ${state.target}` : "";
    return emptyState("No library yet", "Build one to see where its bytes go.",
      `opkiln build --product ${product}${target} -o libopkiln`);
  }
  return card("Where the library’s bytes go",
    refusal && h("p.notice", h("b", "This is the library last delivered. "), h("span.message", refusal)),
    treemap(library),
    h("p.note", "Build ", link(pages.builds(library.key), shortDigest(library.key)), ` for ${library.target}, with `,
      library.toolchain[0]));
}

export async function productView({ product, target }) {
  const [{ members, obstacles }, { products }] = await Promise.all([
    fetchJson(fileUrl({ product }, "members.json")),
    fetchJson("products.json"),
  ]);
  const record = products.find(({ name }) => name === product);
  const [targets, models] = [record.targets, modelsOf(record)];
  const state =
    targets.find((each) => each.target === target) ?? targets.find((each) => each.bytes) ?? targets[0];
  const [library, { bundle, refusal }] = await Promise.all([
    state?.bytes ? fetchJson(libraryUrl({ product }, state.target, "json")) : null,
    state ? currentBundle(product, state.target) : {},
  ]);
  const chooseTarget = targetChoice(targets.map((each) => each.target), state?.target,
    (chosen) => go(pages.product(product, "", { target: chosen })));
  const content = [
    productHeading(product, "", chooseTarget),
    figures(
      ["Members", number(members.length)],
      ["Models", models.budget ? budgetUse(models) : size(models.bytes)],
      ["Kernels", library ? number(library.kernels.length) : nothing()],
      ["Library", library ? size(library.drop_in_bytes || library.bytes) : nothing()],
      ["Budget", state ? budgetUse(shipped(state)) : nothing()],
    ),
    obstacles.length > 0 && obstaclesCard(obstacles),
    libraryCard(product, state, library, refusal, obstacles),
    downloadsCard({ product }, bundle),
    warningsCard(product, members),
    membersCard(members, product),
  ];
  return { title: product, content };
}
