// The open loop: its nest, its verdicts, and its source with the reasons of one analysis.

/** Around a loop, and around a single line. */
const CONTEXT_LINES = [2, 7];
/** An outer loop is listed around the open one only if it is this short. */
const LONGEST_SURROUNDING = 30;

const partName = (loop) => `details-${Math.floor(loop / index.part)}`;
const partOf = (loop) => unpacked.get(partName(loop));
const lastLineOf = (loop) => loops.end[loop];

function explanationOf(loop, analysis) {
  const part = partOf(loop);
  const [summary, notes, more] = part.explanations[part.loops[loop % index.part][analysis]];
  const note = ([code, message, places]) => ({ code: codes[code], message: part.texts[message], places });
  return { summary: part.texts[summary], notes: notes.map(note), more };
}

/** Text in backticks is code. */
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", null, part) : part));

function tripsOf(loop) {
  const count = texts[loops.trips[loop]];
  return count ? `${count} iteration${count === "1" ? "" : "s"}` : "no exact count";
}

function nestTree(loop) {
  const { first, size } = functionOf(loop);
  const children = new Map();
  for (let each = first; each < first + size; each++) {
    if (!children.has(parentOf(each))) children.set(parentOf(each), []);
    children.get(parentOf(each)).push(each);
  }
  let root = loop;
  while (parentOf(root) >= 0) root = parentOf(root);
  const items = [];
  for (const pending = [[root, "", ""]]; pending.length; ) {
    const [each, branch, stem] = pending.pop();
    const name = loops.file[each] ? placeOf(each, baseName) : `%${texts[loops.header[each]]}`;
    const properties = { onclick: () => update({ cursor: each }), "aria-current": each === loop, "data-key": `nest-${each}` };
    items.push(element("li", null, element("button", properties,
      element("code", null, branch + name), element("span", { class: "faint" }, tripsOf(each)), outcomeBadge(each, state.about))));
    const lastFirst = (children.get(each) ?? []).sort((a, b) => loops.line[b] - loops.line[a] || b - a);
    lastFirst.forEach((inner, at) => pending.push([inner, stem + (at ? "├ " : "└ "), stem + (at ? "│ " : "  ")]));
  }
  return element("ul", { id: "nest" }, items);
}

/** The lines to list for a loop, and the class of each. */
function extentOf(loop) {
  const [first, last] = [loops.line[loop], lastLineOf(loop)];
  let [from, to] = [first, last];
  for (let outer = parentOf(loop); outer >= 0; outer = parentOf(outer)) {
    const [start, end] = [loops.line[outer], lastLineOf(outer)];
    const surrounds = loops.file[outer] === loops.file[loop] && start <= from && to <= end;
    if (surrounds && end - start < LONGEST_SURROUNDING) [from, to] = [start, end];
  }
  const context = CONTEXT_LINES[Number(from === to)];
  const isNear = (line) => from - context <= line && line <= to + context;
  const styleOf = (line) => {
    if (first <= line && line <= last) return line === first ? "inside start" : "inside";
    return from <= line && line <= to ? "around" : "";
  };
  return [[...linesOf(loops.file[loop]).keys()].filter(isNear), styleOf];
}

/** Notes go under their lines. Those that have no line here come first, with their positions. */
function annotatedSource(loop, notes) {
  const home = loops.file[loop];
  const [loose, marks, helped] = [[], new Map([[home, []]]), new Set()];
  const isListed = ([file, line]) => linesOf(file).has(line);
  const order = ({ places: [place] }) => (!place || !isListed(place) ? 0 : place[0] === home ? place[1] : Infinity);
  for (const { code, message, places } of notes.sort((a, b) => order(a) - order(b))) {
    const isLoose = !order({ places });
    const told = places.slice(isLoose ? 0 : 1).map(([file, line, column]) =>
      `${file === home ? "" : `${baseName(files[file])}:`}${position(line, column)}`);
    const unsaid = told.filter((place) => !message.includes(place));
    const note = element("div", { class: `note ${code?.category ?? "remark"}` },
      code && element("span", { class: "code" }, code.name),
      prose(message),
      unsaid.length > 0 && element("span", { class: "faint" }, ` (${unsaid.join(", ")})`),
      code?.help && !helped.has(code) && element("span", { class: "help" }, "Help: ", prose(code.help)));
    helped.add(code);
    if (isLoose) loose.push(note);
    for (const place of places.filter(isListed)) {
      const [file, line, column] = place;
      if (!marks.has(file)) marks.set(file, []);
      marks.get(file).push({ line, column, note: place === places[0] && note });
    }
  }
  const listings = [...marks].map(([file, here]) => {
    const [extent, styleOf] = file === home ? extentOf(loop) : [[], () => ""];
    const numbers = [...extent, ...here.map((mark) => mark.line)];
    return numbers.length > 0 && listing(file, numbers, here, styleOf);
  });
  const excuse = home
    ? `${files[home]} could not be read when this report was made.`
    : "This loop has no debug information. Compile with -g to see its source.";
  const hasSource = linesOf(home).has(loops.line[loop]);
  return [...loose, element("h3", null, "Source"), !hasSource && element("p", { id: "no-source", class: "faint" }, excuse), ...listings];
}

async function unpackFor(loop, analysis) {
  for (let each = loop; each >= 0; each = parentOf(each)) await unpack(partName(each));
  const places = explanationOf(loop, analysis).notes.flatMap((note) => note.places);
  await Promise.all([loops.file[loop], ...places.map(([file]) => file)].map((file) => unpack(`source-${file}`)));
}

function howToRewrite(loop) {
  const file = files[loops.file[loop]];
  if (/\.rs$/i.test(file)) return "build with `loopfacts cargo`, which makes this rewrite.";
  if (/\.(c|cc|cpp|cxx|h|hpp)$/i.test(file)) return "build with `loopfacts cc` or `loopfacts c++`, which make this rewrite.";
  return "`loopfacts rewrite` makes this rewrite.";
}

let drawnLoop = -1;

async function drawDetail() {
  const [panel, loop, shown] = [byId("detail"), state.cursor, state.about];
  panel.hidden = !state.isOpen;
  byId("explorer").classList.toggle("open", state.isOpen);
  if (!state.isOpen) return;
  panel.setAttribute("aria-busy", true);
  await unpackFor(loop, shown);
  if (!state.isOpen || loop !== state.cursor || shown !== state.about) return;
  panel.removeAttribute("aria-busy");
  const { name, path, stage } = functionOf(loop);
  const { summary, notes, more } = explanationOf(loop, state.about);
  const verdict = ({ name }, analysis) => element("button", {
    onclick: () => update({ about: analysis }), "aria-pressed": analysis === state.about, "data-key": `verdict-${analysis}`,
  }, name, outcomeBadge(loop, analysis));
  const silent = !notes.length && (shown === PERFECT ? "It has no loop inside." : shown === SCOP && "It lies in a SCoP.");
  refill(panel, [
    element("div", { class: "heading" },
      element("h2", null, placeOf(loop, baseName)),
      element("button", { id: "close", "aria-label": "Close", onclick: closeLoop }, "×")),
    element("p", null, "in ", element("code", null, texts[name]), `, depth ${loops.depth[loop]}, ${tripsOf(loop)}`,
      hasSamples && `, ${timeText(timeOf(loop))} of the samples`),
    element("p", { class: "faint" }, `${texts[path]} · %${texts[loops.header[loop]]} · stage ${texts[stage]}`),
    element("h3", null, "Nest"),
    nestTree(loop),
    element("div", { id: "verdicts", role: "group", "aria-label": "Analysis" }, ANALYSES.map(verdict)),
    (summary || silent) && element("p", { id: "summary" }, prose(summary || silent)),
    ANALYSES[shown].isRewrite && pays(loop, shown) && element("p", { id: "help", class: "note remark" }, "Help: ", prose(howToRewrite(loop))),
    ...annotatedSource(loop, notes),
    more > 0 && element("p", { class: "faint" }, `And ${numeral(more)} more like these; `, prose("`loopfacts analyze --full` lists all.")),
  ]);
  if (drawnLoop !== loop) panel.scrollTop = 0;
  drawnLoop = loop;
  const [nest, current] = [byId("nest"), panel.querySelector('[aria-current="true"]')];
  nest.scrollTop = current.offsetTop - nest.offsetTop - nest.clientHeight / 2;
}

/** Unless the reader has asked about an analysis, it shows the rewrite that pays. */
function openLoop(cursor, about = state.blocker?.analysis ?? REWRITES.find((rewrite) => pays(cursor, rewrite))) {
  update({ cursor, isOpen: true, about: about ?? state.analysis });
  focusTable();
}

function closeLoop() {
  update({ isOpen: false });
  focusTable();
}
