// The embedded data, what the reader has chosen, and helpers. A loop is its row number in the index.

const byId = (id) => document.getElementById(id);

/** Builds an element. Strings become text nodes, so that no name is ever read as markup. */
function element(tag, properties, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) node[name] = value;
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

/** Replaces the children, and gives the focus back to the control with the same `data-key`. */
function refill(parent, children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.filter(Boolean));
  if (key) parent.querySelector(`[data-key="${key}"]`)?.focus({ preventScroll: true });
}

function remembered(compute) {
  const known = new Map();
  return (key) => (known.has(key) ? known : known.set(key, compute(key))).get(key);
}

const unpacked = new Map();

/** Puts a compressed part into `unpacked`, if the page has it. */
const unpack = remembered(async (id) => {
  if (!byId(id)) return;
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  unpacked.set(id, JSON.parse(await new Response(stream).text()));
});

const numeral = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${numeral(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounded, but only none is 0% and only all is 100%. */
function percent(part, whole) {
  if (part === 0 || part === whole) return part ? "100%" : "0%";
  const share = (100 * part) / whole;
  return share < 1 ? "<1%" : `${Math.min(99, Math.round(share))}%`;
}

const index = JSON.parse(byId("index").textContent);
const { texts, loops, files, kinds } = index;
const codes = index.codes.map(([name, category, help]) => ({ name, category, help }));
const allLoops = Uint32Array.from(loops.depth.keys());
const owners = new Uint32Array(allLoops.length);
let nextLoop = 0;
const functions = index.functions.map(([name, module, stage, isDuplicate, size], number) => {
  const [path, project] = index.modules[module];
  owners.fill(number, nextLoop, (nextLoop += size));
  return { name, path, project, stage, isDuplicate, first: nextLoop - size, size };
});

const REWRITE_WORDS = {
  pays: "pays", unprofitable: "does not pay", illegal: "illegal", unsupported: "unsupported", "nothing-to-do": "–",
};
const ANALYSES = [
  { name: "SCoP", yes: "in a SCoP", words: { ...REWRITE_WORDS, pays: "yes, pays", unprofitable: "yes", illegal: "no" } },
  { name: "Version", yes: "legal to version", words: REWRITE_WORDS },
  { name: "Predicate", yes: "legal to predicate", words: REWRITE_WORDS },
  { name: "Peel", yes: "legal to peel", words: REWRITE_WORDS },
  { name: "Perfect", yes: "perfect nests", words: { ...REWRITE_WORDS, pays: "yes", illegal: "no" } },
];
const [SCOP, REWRITES, PERFECT] = [0, [1, 2, 3], 4];

const state = {
  project: -1, counting: "all", analysis: SCOP, lifted: new Set(),
  search: "", verdict: 0, blocker: null, sort: "gain", descending: true, cursor: -1, isOpen: false,
};

const functionOf = (loop) => functions[owners[loop]];
const parentOf = (loop) => (loops.parent[loop] ? loop + loops.parent[loop] : -1);
const kindOf = (loop, analysis) => kinds[loops.kinds[analysis][loop]];
const pays = (loop, analysis) => kindOf(loop, analysis).outcome === "pays";
const isYes = (loop, analysis) => pays(loop, analysis) || kindOf(loop, analysis).outcome === "unprofitable";
const isWorthRewriting = (loop) => REWRITES.some((rewrite) => pays(loop, rewrite));
const isNumeral = texts.map((text) => /^\d+$/.test(text));
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
/** A long path of modules or namespaces keeps its end. */
const shortName = (name) => name.replace(/^(?:\w+::)+(\w+::[^:])/, "…$1");
const position = (line, column) => (column ? `${line}:${column}` : `${line}`);

/** Where the loop is in the source, or else in the IR. */
function placeOf(loop, shorten = (path) => path) {
  return loops.file[loop]
    ? `${shorten(files[loops.file[loop]])}:${position(loops.line[loop], loops.column[loop])}`
    : `${shorten(texts[functionOf(loop).path])} %${texts[loops.header[loop]]}`;
}

function outcomeBadge(loop, analysis) {
  const { outcome } = kindOf(loop, analysis);
  const title = outcome === "nothing-to-do" ? "nothing to do" : null;
  return element("span", { class: `outcome ${outcome}`, title }, ANALYSES[analysis].words[outcome]);
}

/** Of the copies of a source loop in a project, the most promising speaks for all. */
function sourceLoops() {
  const promise = (loop) => 3 * loops.gain[loop] + pays(loop, SCOP) + isYes(loop, SCOP);
  const place = (loop) => `${functionOf(loop).project} ${loops.file[loop]} ${loops.line[loop]} ${loops.column[loop]}`;
  const best = new Map();
  for (const loop of allLoops) {
    let key = loops.file[loop] ? place(loop) : loop;
    // The loops of a nest in one macro share a position, and are still distinct.
    for (let outer = parentOf(loop); loops.file[loop] && outer >= 0; outer = parentOf(outer)) {
      if (place(outer) === place(loop)) key += "+";
    }
    if (!best.has(key) || promise(loop) > promise(best.get(key))) best.set(key, loop);
  }
  return Uint32Array.from(best.values()).sort();
}

const countedLoops = remembered((counting) => {
  if (counting === "source") return sourceLoops();
  return counting === "all" ? allLoops : allLoops.filter((loop) => !functionOf(loop).isDuplicate);
});

function loopsInScope() {
  const all = countedLoops(state.counting);
  return state.project < 0 ? all : all.filter((loop) => functionOf(loop).project === state.project);
}
