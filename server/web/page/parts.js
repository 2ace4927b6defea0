// What several views show.
import { badge, card, choice, h, heading, link, note, nothing, snippet, table } from "./dom.js";
import { counted, shortDigest, size, sum } from "./format.js";
import { fileUrl, libraryUrl, pages } from "./urls.js";

export const fleetTrail = (product) => [link(pages.fleet(), "Fleet"), product && link(pages.product(product), product)];

/** The head of a product's pages, with its tabs. */
export function productHeading(product, current, aside) {
  const tabs = [
    ["", "Overview"], ["types", "Types"], ["releases", "Releases"], ["upgrade", "Upgrade"], ["history", "History"],
  ];
  return [
    heading(product, { trail: fleetTrail(), aside }),
    h("nav.tabs", { "aria-label": "Product" }, tabs.map(([tab, text]) =>
      h("a", { href: pages.product(product, tab), "aria-current": tab === current && "page" }, text))),
  ];
}

export const targetChoice = (targets, chosen, onChoose) =>
  targets.length > 1 && choice("Target", targets.map((target) => [target, target]), chosen, onChoose);

/** The size and the budget of the file that a team ships for a target: the drop-in, if there is one. */
export const shipped = (state) =>
  (state.drop_in_bytes || state.drop_in_budget ? { bytes: state.drop_in_bytes, budget: state.drop_in_budget } : state);

/** JSON gives 64-bit numbers as text. */
export const modelsOf = (product) => ({ bytes: Number(product.models_bytes), budget: Number(product.models_budget) });
export const wholeSize = (member) => member.size + sum(member.external_files, (file) => Number(file.size));

/** Bytes against their budget, or nothing if they have none. */
export function budgetUse({ bytes, budget }) {
  if (!budget) return nothing();
  const share = bytes / budget;
  const tone = share > 1 ? ".over" : share > 0.9 ? ".near" : "";
  return h("span.budget", h(`span.meter${tone}`, { "--share": Math.min(share, 1) }),
    h("span", bytes > 0 && `${Math.round(100 * share)}% of `, size(budget)), share > 1 && badge("over", "bad"));
}

/** Without a product, names are not links: a release's members may have left it since. */
export function membersCard(members, product) {
  if (!members.length) return card("Members", note("There are none."));
  const name = (member) => (product ? link(pages.member(product, member.name), member.name) : member.name);
  return card("Members", table([
    { title: "Name", cell: (member) => h("span.name", name(member), " ",
      member.absent_files.length > 0 && badge("weights absent", "bad"),
      member.warnings.length > 0 && badge(counted(member.warnings.length, "warning"), "warn")) },
    { title: "Format", cell: (member) => member.format },
    { title: "SHA-256", minor: true, cell: (member) => shortDigest(member.digest) },
    { title: "Size", numeric: true, cell: (member) => (member.format === "pin" ? nothing() : size(wholeSize(member))) },
  ], members));
}

export const ORT_FILES = [
  ["required_ops.config", "ONNX Runtime’s config"],
  ["allowed_types.inc", "ONNX Runtime’s type header"],
];

/** `files` is triples of URL, name and description. */
export const fileList = (files) =>
  h("ul.files", files.map(([href, name, text]) => h("li", h("a", { href, download: true }, name), h("small", text))));

/** `bundle` is `{target, digest}`, if there is one to download. Without a digest, CMake is not offered. */
export function downloadsCard(subject, bundle, ortFiles = ORT_FILES) {
  const files = [
    bundle && [libraryUrl(subject, bundle.target, "tar"), `${bundle.target}.tar`, "The library’s bundle"],
    ...[
      ...ortFiles,
      ["opkiln_selection.h", "The library’s type header"],
      ["usage.json", "Operators, types and counts"],
    ].map(([name, text]) => [fileUrl(subject, name), name, text]),
  ].filter(Boolean);
  return card("Downloads", fileList(files), bundle?.digest && fetchContent(files[0][0], bundle.digest));
}

function fetchContent(href, digest) {
  const url = new URL(href, location.origin + location.pathname);
  return h("details", h("summary", "Fetch it with CMake"), snippet(`include(FetchContent)
FetchContent_Declare(opkiln
  URL ${url}
  URL_HASH SHA256=${digest})
FetchContent_MakeAvailable(opkiln)
find_package(opkiln REQUIRED PATHS \${opkiln_SOURCE_DIR} NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)`));
}

const ACTION_TONES = { add: "good", remove: "bad", replace: "warn", change: "warn", release: "accent" };
export const action = (name) => badge(name, ACTION_TONES[name]);
