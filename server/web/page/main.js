// Shows the view that the address names. All state is in the address, so any view can be linked to.
import { card, h, heading, link } from "./dom.js";
import { NO_ANSWER, pages } from "./urls.js";
import { buildView, buildsView } from "./views/builds.js";
import { fleetView } from "./views/fleet.js";
import { historyView } from "./views/history.js";
import { memberView } from "./views/member.js";
import { productView } from "./views/product.js";
import { releaseView, releasesView } from "./views/releases.js";
import { typesView, usersView } from "./views/types.js";
import { upgradeView } from "./views/upgrade.js";

const REFRESH_MILLISECONDS = 1000;

// A view takes the path's named parts and the parameters, and gives `{title, content, live}`.
const routes = [
  [/^\/?$/, "fleet", fleetView],
  [/^\/types$/, "types", typesView],
  [/^\/users$/, "types", usersView],
  [/^\/upgrade$/, "upgrade", upgradeView],
  [/^\/builds$/, "builds", buildsView],
  [/^\/builds\/(?<key>[^/]+)$/, "builds", buildView],
  [/^\/products\/(?<product>[^/]+)$/, "fleet", productView],
  [/^\/products\/(?<product>[^/]+)\/types$/, "fleet", typesView],
  [/^\/products\/(?<product>[^/]+)\/users$/, "fleet", usersView],
  [/^\/products\/(?<product>[^/]+)\/upgrade$/, "fleet", upgradeView],
  [/^\/products\/(?<product>[^/]+)\/member$/, "fleet", memberView],
  [/^\/products\/(?<product>[^/]+)\/history$/, "fleet", historyView],
  [/^\/products\/(?<product>[^/]+)\/releases$/, "fleet", releasesView],
  [/^\/products\/(?<product>[^/]+)\/releases\/(?<release>[^/]+)$/, "fleet", releaseView],
];

function failure(message, status) {
  const title = status === 404 ? "Not found" : "This view cannot be shown";
  const text = h("p.message", { role: "alert" }, message);
  const content = [heading(title), card(null, text, link(pages.fleet(), "Back to the fleet"))];
  return { title, content, live: status === NO_ANSWER };
}

async function load(address) {
  const [path, query] = address.slice(1).split("?");
  const [pattern, section, view] = routes.find(([pattern]) => pattern.test(path)) ?? [];
  if (!view) return failure("There is no such page.", 404);
  try {
    const parts = Object.entries(pattern.exec(path).groups ?? {});
    const named = parts.map(([name, part]) => [name, decodeURIComponent(part)]);
    return { section, ...(await view(Object.fromEntries([...new URLSearchParams(query), ...named]))) };
  } catch (error) {
    return failure(error.message, error.status);
  }
}

const main = document.querySelector("main");
let latest = 0;
let timer;

function replaceKeepingFocus(content) {
  const { id, href } = main.contains(document.activeElement) ? document.activeElement : {};
  main.replaceChildren(content);
  const sameLink = [...main.querySelectorAll("a")].find((anchor) => anchor.href === href);
  (document.getElementById(id) ?? sameLink ?? main).focus({ preventScroll: true });
}

async function show({ refreshing = false, previous } = {}) {
  clearTimeout(timer);
  const turn = ++latest;
  if (!refreshing) main.ariaBusy = "true";
  const { title, content, section, live } = await load(location.hash);
  if (turn !== latest) return;

  const view = h("div.view", content);
  if (!refreshing) {
    const sameView = previous?.split("?")[0] === location.href.split("?")[0];
    replaceKeepingFocus(view);
    if (!sameView) scrollTo(0, 0);
  } else if (!view.isEqualNode(main.firstChild)) {
    if (main.contains(document.activeElement)) replaceKeepingFocus(view);
    else main.replaceChildren(view);
  }
  document.title = `${title} · opkiln`;
  for (const item of document.querySelectorAll("header nav a")) {
    item.ariaCurrent = item.dataset.section === section ? "true" : null;
  }
  main.ariaBusy = "false";
  if (live) timer = setTimeout(() => document.hidden || show({ refreshing: true }), REFRESH_MILLISECONDS);
  document.onvisibilitychange = () => live && !document.hidden && show({ refreshing: true });
}

addEventListener("hashchange", (event) => show({ previous: event.oldURL }));
show();
