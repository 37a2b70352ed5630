// Draws the three views of the report's fields. Text from the report reaches the
// page only as text nodes and attribute values, never as markup.

/**
 * @typedef {object} Field The JSON of report.Field.
 * @property {string} [framework]
 * @property {string} frame
 * @property {string} [variant]
 * @property {string} path
 * @property {string[]} types
 * @property {string[]} [values]
 * @property {boolean} [optional]
 * @property {boolean} [declared]
 * @property {number} [count]
 * @property {string[]} [seeds]
 * @property {string} [disposition]
 * @property {string} [reason]
 * @property {string} [effect]
 * @property {boolean} [synthetic]
 * @property {string[]} [flows]
 * @property {string} [example]
 */
/** @typedef {{frame?: string, disposition?: string, evidence?: string, seed?: string}} Filter */

const NO_ENTRY = "no entry";
const OBSERVED = "observed";
const DISPOSITIONS = ["handled", "carried", "router-plane", "not-applicable", "silently-dropped", "unreviewed", NO_ENTRY];
const SOLE = "witnessed by one seed";
const MAX_MATRIX_COLUMNS = 100;

/** @param {Field} f */
const frameOf = (f) => f.frame || "(no kind)";
/** @param {Field} f */
const dispositionOf = (f) => f.disposition ?? NO_ENTRY;
/** @param {Field} f */
const seedsOf = (f) => f.seeds ?? [];
/** @param {Field} f */
const isObserved = (f) => Boolean(f.count) || seedsOf(f).length > 0;
/** @param {Field} f */
const isSole = (f) => seedsOf(f).length === 1;

/** @param {Field} f */
function evidenceOf(f) {
  if (!isObserved(f)) return [f.declared ? "declared, not observed" : "neither declared nor observed"];
  return [OBSERVED, f.declared ? "declared and observed" : "observed, not declared", ...(isSole(f) ? [SOLE] : [])];
}

/**
 * Each drop-down's label, and a field's values for it.
 * @type {[keyof Filter, string, (f: Field) => string[]][]}
 */
const FILTERS = [
  ["frame", "All frame kinds", (f) => [frameOf(f)]],
  ["disposition", "All dispositions", (f) => [dispositionOf(f)]],
  ["evidence", "Any evidence", evidenceOf],
  ["seed", "All seeds", seedsOf],
];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const control = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @type {(n: number, noun: string) => string} */
const plural = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/**
 * Makes an element. Empty children are left out.
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string | false | undefined)[]} children
 */
function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  for (const child of children) if (child) element.append(child);
  return element;
}

/**
 * Groups fields under each of their keys, the largest group first.
 * @param {Field[]} fields
 * @param {(f: Field) => string[]} keysOf
 */
function group(fields, keysOf) {
  /** @type {Map<string, Field[]>} */
  const groups = new Map();
  for (const field of fields) {
    for (const key of keysOf(field)) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key)?.push(field);
    }
  }
  return [...groups].sort((a, b) => b[1].length - a[1].length);
}

/**
 * Fills parent a page at a time, so that the page stays quick at any size.
 * @template T
 * @param {HTMLElement} parent
 * @param {HTMLElement} more The button that adds a page.
 * @param {T[]} items
 * @param {number} pageSize
 * @param {(item: T) => HTMLElement} draw
 */
function paginate(parent, more, items, pageSize, draw) {
  parent.replaceChildren();
  const next = () => {
    const shown = parent.childElementCount;
    for (const item of items.slice(shown, 2 * shown || pageSize)) parent.append(draw(item));
    more.hidden = parent.childElementCount === items.length;
    more.textContent = `Show more (${items.length - parent.childElementCount} left)`;
  };
  more.onclick = next;
  next();
}

/**
 * Makes a button that lists the fields which match filter.
 * @param {Filter} filter
 * @param {Record<string, string>} attributes
 * @param {Node | string} text
 */
function link(filter, attributes, text) {
  const button = h("button", attributes, text);
  button.onclick = () => {
    control("search").value = "";
    for (const [id] of FILTERS) control(id).value = filter[id] ?? "";
    drawTable();
    byId("fields").scrollIntoView();
  };
  return button;
}

/** @param {Field[]} fields */
function byDisposition(fields) {
  return group(fields, (f) => [dispositionOf(f)]).sort((a, b) => DISPOSITIONS.indexOf(a[0]) - DISPOSITIONS.indexOf(b[0]));
}

function drawBars() {
  const evidence = control("unobserved").checked ? "" : OBSERVED;
  const drawn = evidence ? current.filter(isObserved) : current;
  const entries = byDisposition(drawn).map(([disposition, { length }]) =>
    link({ disposition, evidence }, { class: "disposition", "data-disposition": disposition }, `${disposition} ${length}`),
  );
  byId("legend").replaceChildren(...entries);
  const frames = group(drawn, (f) => [frameOf(f)]);
  const largest = frames[0]?.[1].length ?? 1;
  paginate(byId("bars"), byId("more-bars"), frames, 30, ([frame, fields]) => {
    const segments = byDisposition(fields).map(([disposition, { length }]) => {
      const title = `${frame}: ${length} ${disposition}`;
      const segment = link({ frame, disposition, evidence }, { title, "data-disposition": disposition }, "");
      segment.style.width = `${(100 * length) / largest}%`;
      return segment;
    });
    const track = h("div", { class: "track" }, ...segments, h("span", { class: "quiet" }, String(fields.length)));
    return h("div", { class: "bar" }, link({ frame, evidence }, { title: frame }, h("bdi", {}, frame)), track);
  });
}

/** @param {string | false | undefined} text */
const aside = (text) => text && h("span", { class: "quiet" }, text);

/**
 * Shows a short list, and folds a long one.
 * @param {string[]} items
 * @param {string} noun
 * @param {number} short
 */
function folded(items, noun, short) {
  if (items.length <= short) return aside(items.join(" "));
  return h("details", { class: "quiet" }, h("summary", {}, plural(items.length, noun)), items.join(", "));
}

/**
 * Sets a path as code that wraps between its steps.
 * @param {string} text
 */
const pathCode = (text) => h("code", {}, ...text.split(/(?=[./])/).flatMap((step) => [step, h("wbr", {})]));

/** @param {Field} f */
function drawRow(f) {
  const disposition = dispositionOf(f);
  const flows = (f.flows ?? []).map((flow) => h("code", {}, flow));
  const cells = [
    [pathCode(f.path), aside(f.variant && `on ${f.variant}`), aside(f.example && `e.g. ${f.example}`)],
    [pathCode(frameOf(f))],
    [f.types.join(" | ") + (f.optional ? " (optional)" : ""), folded(f.values ?? [], "value", 2)],
    [f.declared ? "yes" : aside("no")],
    [isObserved(f) ? (f.count ? plural(f.count, "time") : "yes") : aside("no"), folded(seedsOf(f), "seed", 1)],
    [
      h("span", { class: "disposition", "data-disposition": disposition }, disposition),
      aside(f.effect && `probed: ${f.effect}${f.synthetic ? " (synthetic)" : ""}`),
    ],
    [
      flows.length > 2 ? h("details", {}, h("summary", {}, plural(flows.length, "flow")), ...flows) : h("div", {}, ...flows),
      flows.length > 0 ? aside(f.reason) : f.reason && h("span", {}, f.reason),
    ],
  ];
  return h("tr", {}, ...cells.map((children) => h("td", {}, ...children)));
}

function drawTable() {
  const words = control("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  let matches = current.filter((f) => words.every((word) => searchText(f).includes(word)));
  for (const [id, , valuesOf] of FILTERS) {
    const { value } = control(id);
    if (value) matches = matches.filter((f) => valuesOf(f).includes(value));
  }
  byId("matches").textContent = `${matches.length.toLocaleString("en")} of ${plural(current.length, "field")}`;
  paginate(byId("rows"), byId("more-rows"), matches, 100, drawRow);
}

/** @type {Map<Field, string>} */
const searchTexts = new Map();

/** @param {Field} f */
function searchText(f) {
  const text = searchTexts.get(f) ?? [f.path, f.variant, f.frame, f.types, f.values, f.disposition, f.flows, f.reason].join(" ").toLowerCase();
  searchTexts.set(f, text);
  return text;
}

/**
 * @param {Filter} filter
 * @param {number} n
 * @param {number} total
 * @param {string} title
 */
function drawCell(filter, n, total, title) {
  if (n === 0) return h("td", {});
  const button = link(filter, { title }, String(n));
  button.style.setProperty("--share", `${8 + (40 * n) / total}%`);
  return h("td", { class: filter.evidence ? "sole" : "" }, button);
}

function drawMatrix() {
  const seeds = group(current, seedsOf).sort((a, b) => (a[0] < b[0] ? -1 : 1));
  const frames = group(current.filter((f) => seedsOf(f).length > 0), (f) => [frameOf(f)]);
  const cut = frames.splice(MAX_MATRIX_COLUMNS).length;
  const columns = frames.map(([frame]) => h("th", { scope: "col" }, link({ frame }, { title: frame }, h("bdi", {}, frame))));
  const soleColumn = h("th", { scope: "col" }, link({ evidence: SOLE }, {}, "only in this seed"));
  if (cut > 0) columns.push(h("th", {}, `and ${plural(cut, "smaller frame kind")}`));
  const body = h("tbody", {});
  byId("witnesses").hidden = seeds.length === 0;
  byId("matrix").replaceChildren(h("thead", {}, h("tr", {}, h("th", {}), soleColumn, ...columns)), body);
  paginate(body, byId("more-seeds"), seeds, 60, ([seed, fields]) => {
    const seen = new Map(group(fields, (f) => [frameOf(f)]));
    const cells = frames.map(([frame, { length }]) => {
      const n = seen.get(frame)?.length ?? 0;
      return drawCell({ seed, frame }, n, length, `${seed} shows ${n} of the ${length} observed fields of ${frame}`);
    });
    const sole = fields.filter(isSole).length;
    const soleCell = drawCell({ seed, evidence: SOLE }, sole, 2 * sole, `only ${seed} shows ${plural(sole, "field")}`);
    return h("tr", {}, h("th", { scope: "row" }, link({ seed }, {}, seed)), soleCell, ...cells);
  });
}

/** @param {number} index */
function showFramework(index) {
  current = frameworks[index]?.[1] ?? [];
  for (const [i, tab] of tabs.entries()) tab.setAttribute("aria-pressed", String(i === index));
  for (const [id, label, valuesOf] of FILTERS) {
    const select = byId(id);
    select.replaceChildren(new Option(label, ""));
    for (const value of [...new Set(current.flatMap(valuesOf))].sort()) select.append(new Option(value, value));
  }
  // An SDK declares far more than any run shows, which would flatten the rest.
  control("unobserved").checked = !current.some(isObserved);
  drawBars();
  drawTable();
  drawMatrix();
}

/** @type {Field[]} */
const all = JSON.parse(byId("data").textContent ?? "[]");
all.sort((a, b) => Number(isObserved(b)) - Number(isObserved(a)));
/** @param {Field[]} fields */
const flowing = (fields) => fields.filter((f) => f.flows?.length).length;
// The framework that has a normalizer has the most to show, so it comes first.
const frameworks = group(all, (f) => [f.framework ?? ""]).sort((a, b) => flowing(b[1]) - flowing(a[1]));
/** @type {Field[]} The fields of the framework that is shown. */
let current = [];
const tabs = frameworks.map(([name], index) => {
  const tab = h("button", {}, name);
  tab.hidden = name === "";
  tab.onclick = () => showFramework(index);
  return tab;
});

byId("frameworks").append(...tabs);
byId("unobserved").onchange = drawBars;
byId("filters").oninput = drawTable;
byId("filters").onsubmit = (event) => event.preventDefault();
byId("filters").onreset = () => setTimeout(drawTable);
showFramework(0);
