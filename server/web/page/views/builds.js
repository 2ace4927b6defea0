// The queue, and one build with its log. Both follow the server while they are open.
import { badge, card, emptyState, figures, h, heading, link, note, table } from "../dom.js";
import { shortDigest, time } from "../format.js";
import { fetchJson, pages } from "../urls.js";

const FIRST_BUILDS = 100;
const TONES = { running: "accent", succeeded: "good", failed: "bad" };

const stateOf = (build) => build.state.replace("STATE_", "").toLowerCase();
const isActive = (build) => ["queued", "running"].includes(stateOf(build));

function state(build) {
  const { steps, steps_done: done } = build;
  return h("span.budget", badge(stateOf(build), TONES[stateOf(build)]),
    stateOf(build) === "running" && steps > 0 &&
      [h("span.meter", { "--share": done / steps }), h("span", `${done} of ${steps}`)]);
}

const columns = [
  { title: "Build", cell: (build) => link(pages.builds(build.key), shortDigest(build.key)) },
  { title: "Target", cell: (build) => h("span.line", build.target) },
  { title: "Requested", minor: true, cell: (build) => time(build.requested) },
  { title: "State", cell: state },
];

export async function buildsView({ limit }) {
  const count = Number(limit) || FIRST_BUILDS;
  const { builds } = await fetchJson(`builds.json?limit=${count}`);
  const queue = builds.filter(isActive).reverse();
  const ended = builds.filter((build) => !isActive(build));
  const content = [
    heading("Builds", { summary: "Products that need the same kernels and types share one build." }),
    builds.length
      ? card("Queue", queue.length ? table(columns, queue, count) : note("Nothing is waiting or running."))
      : emptyState("No builds yet", "Ask for a product’s library.", "opkiln build --product camera -o libopkiln"),
    ended.length > 0 && card("Ended", table(columns, ended, count)),
    builds.length === count && link(`${pages.builds()}?limit=${4 * count}`, "Show older"),
  ];
  return { title: "Builds", content, live: true };
}

export async function buildView({ key }) {
  const build = await fetchJson(`builds/${encodeURIComponent(key)}.json`);
  const title = `Build ${build.key.slice(0, 12)}`;
  const noLog = isActive(build) ? "It appears when the build has ended." : "The tools printed nothing.";
  const content = [
    heading(title, { trail: [link(pages.builds(), "Builds")], summary: ["Requested on ", time(build.requested)] }),
    figures(["State", state(build)], ["Target", build.target]),
    card("Compiler log", build.log ? h("pre.log", { tabindex: 0 }, build.log) : note(noLog)),
  ];
  return { title, content, live: isActive(build) };
}
