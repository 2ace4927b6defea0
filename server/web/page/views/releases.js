// A product's releases, the difference between two, and one release.
import { badge, card, choice, emptyState, figures, h, heading, link, note, nothing, table } from "../dom.js";
import { counted, growth, largest, number, size, sum, time } from "../format.js";
import { action, downloadsCard, fleetTrail, membersCard, productHeading, targetChoice } from "../parts.js";
import { treemap } from "../treemap.js";
import { fetchJson, fileUrl, go, libraryUrl, pages } from "../urls.js";

const releasesOf = async (product) => (await fetchJson(fileUrl({ product }, "releases.json"))).releases;
function bytesOf(release, target) {
  const bundle = release.bundles.find((each) => each.target === target);
  return bundle?.drop_in_bytes || bundle?.library_bytes;
}

const status = (release) => (release.retired ? badge("retired") : badge("live", "good"));

function sizesCard(product, releases, target) {
  const built = releases.filter((release) => bytesOf(release, target));
  const most = largest(built, (release) => bytesOf(release, target));
  const earlier = new Map(built.map((release, index) => [release, built[index - 1]]));
  const ifBuilt = (render) => (release) =>
    (earlier.has(release) ? render(bytesOf(release, target), release) : nothing());
  const change = (bytes, release) =>
    earlier.get(release) ? growth(bytes - bytesOf(earlier.get(release), target)) : "";
  return card("Size across releases", table([
    { title: "Release",
      cell: (release) => [h("b", link(pages.release(product, release.name), release.name)), " ", status(release)] },
    { title: "Created", minor: true, cell: (release) => time(release.created) },
    { title: target ?? "", cell: ifBuilt((bytes) => h("span.bar", { "--share": bytes / most })) },
    { title: "Library", numeric: true, cell: ifBuilt(size) },
    { title: "Change", numeric: true, cell: ifBuilt(change) },
  ], [...releases].reverse(), 12));
}

function kernelChange({ before, after }) {
  const facts = (kernel) => (kernel ? [...kernel.types, ...kernel.features] : []);
  const only = (one, other, tag) => facts(one).filter((fact) => !facts(other).includes(fact)).map((fact) =>
    h("div", h(tag, fact)));
  return {
    id: (after ?? before).id,
    action: !before ? "add" : !after ? "remove" : "change",
    facts: [...only(before, after, "del"), ...only(after, before, "span")],
    bytes: (after?.bytes ?? 0) - (before?.bytes ?? 0),
  };
}

function difference({ members, kernels, bytes_before: before, bytes_after: after, warnings, ...rest }) {
  const [modelsBefore, modelsAfter] = [rest.models_bytes_before, rest.models_bytes_after].map(Number);
  const changes = kernels.map(kernelChange).sort((a, b) => Math.abs(b.bytes) - Math.abs(a.bytes));
  const isShift = (change) => change.action === "change" && !change.facts.length;
  const [shifts, real] = [changes.filter(isShift), changes.filter((change) => !isShift(change))];
  const columns = [
    { title: "Kernel", cell: ({ action: name, id, facts }) =>
      h("span.change", action(name), h("div.name", id, h("div.faint", facts))) },
    { title: "Size", numeric: true, cell: (change) => (after ? growth(change.bytes) : nothing()) },
  ];
  return [
    after > 0 && h("p", "The library goes from ", size(before), " to ", size(after), ": ",
      h("b", growth(after - before))),
    modelsAfter !== modelsBefore && h("p", "The models go from ", size(modelsBefore), " to ", size(modelsAfter), ": ",
      h("b", growth(modelsAfter - modelsBefore))),
    warnings.map((warning) => h("p.notice", warning)),
    !members.length && !kernels.length && note("They have the same members and kernels."),
    members.length > 0 &&
      table([{ title: "Member", cell: (item) => h("span.change", action(item.action), h("span.name", item.subject)) }],
        members, 20),
    real.length > 0 && table(columns, real),
    shifts.length > 0 && h("details",
      h("summary", `${counted(shifts.length, "kernel")} with the same types: `,
        growth(sum(shifts, (change) => change.bytes))),
      note("Code that kernels share can move from one’s account to another’s."), table(columns, shifts)),
  ];
}

async function differenceCard(product, releases, chosen) {
  const { from, to, target } = chosen;
  const diff = await fetchJson(fileUrl({ product, release: to }, "diff.json", { since: from, target }));
  const names = releases.map(({ name }) => [name, name]).reverse();
  const pick = (label, side) =>
    choice(label, names, chosen[side], (name) => go(pages.product(product, "releases", { ...chosen, [side]: name })));
  return card(null,
    h("div.toolbar", h("h2", "Difference"), h("div.fields", pick("From", "from"), pick("To", "to"))), difference(diff));
}

export async function releasesView({ product, target, from, to }) {
  const releases = await releasesOf(product);
  const title = `Releases · ${product}`;
  if (!releases.length) {
    const empty = emptyState("No releases yet",
      "A release freezes the members, the config, the headers and the library.",
      `opkiln release create ${product}@1.0`);
    return { title, content: [productHeading(product, "releases"), empty] };
  }
  const targets = [...new Set(releases.flatMap((release) => release.bundles.map((bundle) => bundle.target)))];
  const chosen = { target: target ?? targets[0], from: from ?? releases.at(-2)?.name, to: to ?? releases.at(-1).name };
  const chooseTarget =
    targetChoice(targets, chosen.target, (name) => go(pages.product(product, "releases", { ...chosen, target: name })));
  const content = [
    productHeading(product, "releases", chooseTarget),
    sizesCard(product, releases, chosen.target),
    chosen.from && (await differenceCard(product, releases, chosen)),
  ];
  return { title, content };
}

export async function releaseView({ product, release: name, target }) {
  const subject = { product, release: name };
  const [{ members }, releases] = await Promise.all([fetchJson(fileUrl(subject, "members.json")), releasesOf(product)]);
  const release = releases.find((candidate) => candidate.name === name);
  const bundle = release.bundles.find((candidate) => candidate.target === target) ?? release.bundles[0];
  const library = bundle && (await fetchJson(libraryUrl(subject, bundle.target, "json")));
  const title = `${product}@${name}`;
  const content = [
    heading(title, {
      trail: [...fleetTrail(product), link(pages.product(product, "releases"), "Releases")],
      summary: [status(release), ` Revision ${release.revision}, for ONNX Runtime ${release.ort_version}`,
        release.architectures.length > 0 && ` on ${release.architectures.join(" and ")}`, ", frozen on ",
        time(release.created)],
      aside: targetChoice(release.bundles.map((each) => each.target), bundle?.target,
        (chosen) => go(pages.release(product, name, { target: chosen }))),
    }),
    library && figures(["Members", number(members.length)], ["Kernels", number(library.kernels.length)],
      ["Library", size(library.drop_in_bytes || library.bytes)], ["Target", library.target]),
    library && card("Where the library’s bytes go", treemap(library)),
    downloadsCard(subject, library?.file.endsWith(".wasm") || bundle?.target === "android" ? { target: bundle.target } : bundle),
    membersCard(members),
  ];
  return { title, content };
}
