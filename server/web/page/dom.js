// Building blocks. Strings only ever become text nodes and attribute values, so a name cannot become markup.

/** `h("a.button", {href}, "Text")`. Attributes are optional; false and null leave out an attribute or child. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of rest.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

export const link = (href, ...content) => h("a", { href }, content);
export const note = (...content) => h("p.note", content);
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const nothing = () => h("span.faint", "–");

/** `trail` is the links to the pages above this one. */
export function heading(title, { trail = [], summary, aside } = {}) {
  return h(
    "div.heading",
    h("div", trail.length > 0 && h("nav.trail", { "aria-label": "Breadcrumb" }, trail), h("h1", title),
      summary && note(summary)),
    aside,
  );
}

export const card = (title, ...content) => h("section.card", title && h("h2", title), content);

export const figures = (...pairs) =>
  h("dl.figures", pairs.map(([label, value]) => h("div", h("dt", label), h("dd", value))));

/** The first `step` items, and a button for more. `render` makes one child of `parent`. */
export function inSteps(parent, items, render, step = 100) {
  let shown = 0;
  const button = h("button.more", { onclick: showMore });
  function showMore() {
    parent.append(...items.slice(shown, shown + step).map(render));
    shown += step;
    button.hidden = shown >= items.length;
    button.textContent = `Show more (${(items.length - shown).toLocaleString("en")} left)`;
    step *= 2;
  }
  showMore();
  return button;
}

/** Each column is `{title, cell(item), numeric, minor}`. Titles are optional; a narrow screen drops minor ones. */
export function table(columns, items, step) {
  const classes = (column) => (column.numeric ? ".numeric" : "") + (column.minor ? ".minor" : "");
  const row = (item) => h("tr", columns.map((column) => h(`td${classes(column)}`, [column.cell(item)])));
  const head = h("tr", columns.map((column) => h(`th${classes(column)}`, { scope: "col" }, column.title)));
  const body = h("tbody");
  const more = inSteps(body, items, row, step);
  return h("div", h("div.scroll", h("table.list", columns[0].title && h("thead", head), body)), more);
}

/** `options` is pairs of value and text. */
export function choice(label, options, chosen, onChoose) {
  const items = options.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  const onchange = (event) => onChoose(event.target.value);
  return h("label.field", label, h("select", { id: `choose-${label}`, onchange }, items));
}

export function snippet(text) {
  const code = h("code", text);
  const copy = async ({ target }) => {
    getSelection().selectAllChildren(code);
    await navigator.clipboard.writeText(text);
    target.textContent = "Copied";
  };
  // Browsers give the clipboard only to HTTPS and loopback.
  return h("div.snippet", h("pre", code), navigator.clipboard && h("button", { onclick: copy }, "Copy"));
}

export const emptyState = (title, text, command) =>
  h("section.card.empty", h("h2", title), note(text), snippet(command));
