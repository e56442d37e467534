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
const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;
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
const PROPERTY_WORDS = { ...REWRITE_WORDS, pays: "yes", unprofitable: "yes", illegal: "no" };
const ANALYSES = index.analyses.map(([id, name, isRewrite]) => ({
  id, name, isRewrite,
  words: isRewrite ? REWRITE_WORDS : id === "scop" ? { ...PROPERTY_WORDS, pays: "yes, pays" } : PROPERTY_WORDS,
}));
const analysisNamed = (id) => ANALYSES.findIndex((each) => each.id === id);
/** -1 in a store that was made without that analysis. */
const [VECTORISE, SCOP, PERFECT] = ["vectorise", "scop", "perfect"].map(analysisNamed);
const REWRITES = [...ANALYSES.keys()].filter((analysis) => ANALYSES[analysis].isRewrite);
const hasSamples = loops.time.length > 0;
const isObserved = loops.lanes.some(Boolean);

/** `analysis` is that of the chart of blockers, and `about` that of the open loop. */
const START = {
  project: -1, counting: "all", analysis: 0, about: 0, lifted: [],
  search: "", verdict: 0, blocker: null, sort: "time", descending: true, cursor: -1, isOpen: false,
};
const state = { ...START };

const functionOf = (loop) => functions[owners[loop]];
const parentOf = (loop) => (loops.parent[loop] ? loop + loops.parent[loop] : -1);
const kindOf = (loop, analysis) => (analysis < 0 ? { outcome: "nothing-to-do" } : kinds[loops.kinds[analysis][loop]]);
const pays = (loop, analysis) => kindOf(loop, analysis).outcome === "pays";
const isYes = (loop, analysis) => pays(loop, analysis) || kindOf(loop, analysis).outcome === "unprofitable";
const isWorthRewriting = (loop) => REWRITES.some((rewrite) => pays(loop, rewrite));
const isInnermost = (loop) => kindOf(loop, PERFECT).outcome === "nothing-to-do";
/** By the optimiser, if it was asked, and else as far as the rules can tell. */
const isVectorised = (loop) => (loops.lanes[loop] ? loops.lanes[loop] > 1 : isYes(loop, VECTORISE));
const timeOf = (loop) => (hasSamples ? loops.time[loop] : loops.cost[loop]);
const timeText = (time) => (hasSamples ? `${(time / 1e4).toFixed(1)}%` : compact(time));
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
  if (analysis === VECTORISE && loops.lanes[loop] && (isVectorised(loop) || isInnermost(loop))) {
    const style = isVectorised(loop) ? "pays" : outcome === "illegal" ? outcome : "unsupported";
    return element("span", { class: `outcome ${style}` }, isVectorised(loop) ? `${loops.lanes[loop]} lanes` : "scalar");
  }
  const title = outcome === "nothing-to-do" ? "nothing to do" : null;
  return element("span", { class: `outcome ${outcome}`, title }, ANALYSES[analysis].words[outcome]);
}

/** The same for the copies of one source loop in a project. */
function sourceKey(loop) {
  if (!loops.file[loop]) return loop;
  const place = (each) => `${functionOf(each).project} ${loops.file[each]} ${loops.line[each]} ${loops.column[each]}`;
  let key = `${place(loop)} ${loops.twin[loop]}`;
  // A store of format 1 does not tell apart the loops of a nest in one macro.
  for (let outer = parentOf(loop); outer >= 0; outer = parentOf(outer)) {
    if (place(outer) === place(loop)) key += "+";
  }
  return key;
}

/** Of the copies of a source loop in a project, the most promising speaks for all. */
function sourceLoops() {
  const promise = (loop) => 1e9 * (loops.time[loop] ?? 0) + 6 * loops.gain[loop] + 3 * (loops.lanes[loop] > 1) + pays(loop, SCOP) + isYes(loop, SCOP);
  const best = new Map();
  for (const loop of allLoops) {
    const key = sourceKey(loop);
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
