// Operators by types. Each cell counts the models that need it, and links to them.
import { h, note } from "./dom.js";
import { counted, largest, number, operatorName, typeName } from "./format.js";
import { pages } from "./urls.js";

const LEVELS = 5;
const FAMILIES = [/^float$/, /^double$/, /float/, /^int/, /^uint/, /^bool$/, /^[a-z]/, /^/];

// Kin stand together, the widest first.
function compareTypes(a, b) {
  const family = (type) => FAMILIES.findIndex((pattern) => pattern.test(type.includes("(") ? "s" : type));
  return family(a) - family(b) || b.localeCompare(a, "en", { numeric: true });
}

// Counts span orders of magnitude, and the rare cells are those that cost a kernel for one model.
const levelOf = (count, most) => 1 + Math.round(((LEVELS - 1) * Math.log(count)) / Math.log(Math.max(most, 2)));

/** The grid is one stop for the Tab key. Arrows, Home and End move among its filled cells. */
function moveFocus(event) {
  const cell = event.target.closest("td");
  if (!cell || event.altKey || event.ctrlKey || event.metaKey) return;
  const across = [...cell.parentElement.cells].slice(1);
  const down = [...cell.closest("tbody").rows].filter((row) => !row.hidden).map((row) => row.cells[cell.cellIndex]);
  const after = (line) => line.slice(line.indexOf(cell) + 1);
  const ahead = {
    ArrowRight: () => after(across),
    ArrowLeft: () => after(across.reverse()),
    ArrowDown: () => after(down),
    ArrowUp: () => after(down.reverse()),
    Home: () => across,
    End: () => across.reverse(),
  }[event.key];
  if (!ahead) return;
  event.preventDefault();
  ahead().find((candidate) => candidate.firstChild)?.firstChild.focus();
}

/** `operators` and `cells` are usage rows, by operator and by operator and type. */
export function heatMap(product, operators, cells) {
  const types = [...new Set(cells.map((cell) => cell.types[0]))].sort(compareTypes);
  const byPlace = new Map(cells.map((cell) => [JSON.stringify([cell.domain, cell.op, cell.types[0]]), cell]));
  const most = largest(cells, (cell) => cell.models);

  function cellOf(operator, type) {
    const cell = byPlace.get(JSON.stringify([operator.domain, operator.op, type]));
    if (!cell) return h("td");
    const title = `${operatorName(cell)}, ${typeName(type)}: ` +
      `${counted(cell.models, "model")}, ${counted(cell.nodes, "node")}`;
    const attributes = { href: pages.cell(product, { ...cell, type }), title, "aria-label": title, tabindex: -1 };
    return h("td", h(`a.level${levelOf(cell.models, most)}`, attributes, number(cell.models)));
  }

  const rows = [...operators].sort((a, b) => b.models - a.models).map((operator) =>
    h("tr",
      h("th", { scope: "row", title: operatorName(operator) }, operator.op,
        operator.domain !== "ai.onnx" && h("small", operator.domain)),
      types.map((type) => cellOf(operator, type))));

  let tabStop;
  function setTabStop(anchor) {
    if (tabStop) tabStop.tabIndex = -1;
    if ((tabStop = anchor)) tabStop.tabIndex = 0;
  }
  const body = h("tbody", { onkeydown: moveFocus, onfocusin: (event) => setTabStop(event.target) }, rows);
  const noMatch = h("p.note", { hidden: true }, "No operator matches.");
  function filter(text) {
    for (const row of rows) row.hidden = !row.cells[0].title.toLowerCase().includes(text.trim().toLowerCase());
    noMatch.hidden = rows.some((row) => !row.hidden);
    setTabStop(body.querySelector("tr:not([hidden]) a"));
  }
  filter("");

  const head = h("tr", h("th", { scope: "col" }, "Operator"),
    types.map((type) => h("th", { scope: "col", title: type }, typeName(type))));
  const swatches = Array.from({ length: LEVELS }, (_, index) => h(`i.level${index + 1}`));
  return h(
    "section.card",
    h("div.toolbar",
      h("input", { type: "search", placeholder: "Filter operators", "aria-label": "Filter operators",
        oninput: (event) => filter(event.target.value) }),
      most > 1 && h("span.scale", "1", h("span", swatches), counted(most, "model"))),
    h("div.scroll.heat", h("table", { "aria-label": "Models by operator and type" }, h("thead", head), body)),
    noMatch,
    note("A node counts under the type of each input and output. Arrow keys move between cells."),
  );
}
