// The table of loops. Only the rows in view exist; the table stays put while a spacer scrolls.

const ROW_HEIGHT = 28;
// Browsers cap the height of an element.
const TALLEST_SPACER = 8e6;
const OUTCOME_ORDER = ["nothing-to-do", "illegal", "unsupported", "unprofitable", "pays"];

/** For each of the strings, its place among them in sorted order. */
function ranks(strings, compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0)) {
  const order = Uint32Array.from(strings.keys()).sort((a, b) => compare(strings[a], strings[b]));
  const places = new Uint32Array(strings.length);
  order.forEach((each, place) => (places[each] = place));
  return places;
}

const lowerTexts = remembered(() => texts.map((text) => text.toLowerCase()));
const textRanks = remembered(() => ranks(lowerTexts()));

/** A long file name is cut, and the position after it stays. */
function placeCell(loop) {
  const place = placeOf(loop, baseName);
  const end = place.search(/:[\d:]+$|$/);
  return element("div", null, element("span", null, place.slice(0, end)), place.slice(end));
}

/** `keys` gives the functions to sort by, most significant first. */
const COLUMNS = [
  {
    id: "place", title: "Loop", style: "mono", cell: placeCell, tip: placeOf,
    keys() {
      const [byFile, byText] = [ranks(files.map((file) => baseName(file).toLowerCase())), textRanks()];
      const file = (loop) => (loops.file[loop] ? byFile[loops.file[loop]] : files.length + byText[functionOf(loop).path]);
      return [file, (loop) => loops.line[loop], (loop) => loops.column[loop]];
    },
  },
  {
    id: "function", title: "Function", style: "mono", cell: (loop) => shortName(texts[functionOf(loop).name]),
    tip: (loop) => texts[functionOf(loop).name], keys: () => [(loop) => textRanks()[functionOf(loop).name]],
  },
  {
    id: "time", title: hasSamples ? "Time" : "Cost", style: "number", descending: true,
    hint: hasSamples ? "Its share of all samples, without its inner loops." : "A guess at its cycles in one call of the function.",
    cell: (loop) => (timeOf(loop) ? timeText(timeOf(loop)) : ""),
    keys: () => [timeOf, (loop) => loops.cost[loop], (loop) => loops.gain[loop]],
  },
  { id: "depth", title: "Depth", style: "number", descending: true, cell: (loop) => loops.depth[loop], keys: () => [(loop) => loops.depth[loop]] },
  {
    id: "trips", title: "Trip count", style: "mono", descending: true,
    cell: (loop) => texts[loops.trips[loop]], tip: (loop) => texts[loops.trips[loop]],
    // Constants by size, then formulas, then loops with no count.
    keys: () => [
      (loop) => (isNumeral[loops.trips[loop]] ? Number(texts[loops.trips[loop]]) : loops.trips[loop] ? -1 : -2),
      (loop) => -textRanks()[loops.trips[loop]],
    ],
  },
  ...ANALYSES.map(({ id, name }, analysis) => ({
    id: `is-${id}`, title: name, style: "verdict", analysis, descending: true,
    cell: (loop) => outcomeBadge(loop, analysis),
    keys: () => [(loop) => (analysis === VECTORISE ? loops.lanes[loop] : 0), (loop) => OUTCOME_ORDER.indexOf(kindOf(loop, analysis).outcome)],
  })),
  {
    id: "gain", title: "Gain", style: "number", descending: true, cell: (loop) => loops.gain[loop] || "",
    hint: "Ranks loops by what a rewrite would gain. It has no unit.",
    keys: () => [(loop) => loops.gain[loop], (loop) => pays(loop, SCOP) + isYes(loop, SCOP)],
  },
];

const VERDICT_FILTERS = [
  ["All loops", () => true],
  ["Worth rewriting", isWorthRewriting],
  ["Legal to rewrite", (loop) => REWRITES.some((rewrite) => isYes(loop, rewrite))],
  ["In a SCoP", (loop) => isYes(loop, SCOP)],
  ["Not in a SCoP", (loop) => !isYes(loop, SCOP)],
  ["Exact trip count", (loop) => loops.trips[loop]],
  ["No exact trip count", (loop) => !loops.trips[loop]],
  ["Perfect nests", (loop) => pays(loop, PERFECT)],
  ["Innermost", isInnermost],
  [isObserved ? "Vectorised" : "Vectorisable", isVectorised],
  [isObserved ? "Left scalar" : "Not vectorisable", (loop) => isInnermost(loop) && !isVectorised(loop)],
];

const sortedLoops = remembered((choice) => {
  const [id, sign] = choice.split(" ");
  const keys = COLUMNS.find((column) => column.id === id).keys();
  const values = keys.map((key) => new Float64Array(allLoops).map((loop) => sign * key(loop)));
  return Array.from(allLoops).sort((a, b) => {
    for (const column of values) if (column[a] !== column[b]) return column[a] - column[b];
    return a - b;
  });
});

/** A test for one word of the search. Each distinct name is searched once, not once for each loop. */
function matcher(word) {
  const [, part = word, line, column] = /^(.*?):(\d+)(?::(\d+))?$/.exec(word) ?? [];
  const inFile = files.map((file) => file.toLowerCase().includes(part));
  if (line) {
    const holds = (loop) => (column ? loops.line[loop] === +line && loops.column[loop] === +column : loops.line[loop] <= +line && +line <= loops.end[loop]);
    return (loop) => inFile[loops.file[loop]] && holds(loop);
  }
  const inText = lowerTexts().map((text) => text.includes(word));
  const inKind = kinds.map(({ blockers }) => blockers.some((code) => codes[code].name === word));
  return (loop) =>
    inFile[loops.file[loop]] || inText[functionOf(loop).name] || inText[functionOf(loop).path] ||
    (!loops.file[loop] && inText[loops.header[loop]]) || loops.kinds.some((each) => inKind[each[loop]]);
}

let listed = [];
let topRow = 0;
const scroller = byId("scroller");
const rowsInView = () => Math.max(1, Math.floor(scroller.clientHeight / ROW_HEIGHT) - 1);
const lastTopRow = () => Math.max(0, listed.length - rowsInView());
const scrollRange = () => scroller.scrollHeight - scroller.clientHeight;
const classOf = ({ id, style, analysis }) => `${id} ${style} ${analysis === (state.isOpen ? state.about : state.analysis) ? "current" : ""}`;

function listLoops(scope) {
  const { blocker, search, verdict } = state;
  const tests = search.toLowerCase().split(/\s+/).filter(Boolean).map(matcher);
  tests.push(VERDICT_FILTERS[verdict][1]);
  if (blocker) tests.push((loop) => kindOf(loop, blocker.analysis).blockers.includes(blocker.code));
  const isListed = new Uint8Array(allLoops.length);
  for (const loop of scope) isListed[loop] = tests.every((test) => test(loop));
  listed = sortedLoops(`${state.sort} ${state.descending ? -1 : 1}`).filter((loop) => isListed[loop]);
  topRow = 0;

  byId("shown").textContent = `${numeral(listed.length)} of ${numeral(scope.length)}`;
  byId("loops").setAttribute("aria-rowcount", listed.length + 1);
  byId("blocker-filter").hidden = !blocker;
  byId("blocker-filter").textContent = blocker ? `${ANALYSES[blocker.analysis].name}: ${codes[blocker.code].name} ×` : "";
}

function drawHeadings() {
  const heading = (column) => {
    const isSorted = column.id === state.sort;
    const onclick = () => update({ sort: column.id, descending: isSorted ? !state.descending : Boolean(column.descending) });
    return element("th", {
      class: classOf(column).replace("mono", ""), title: column.hint ?? null,
      "aria-sort": isSorted ? (state.descending ? "descending" : "ascending") : null,
    }, element("button", { onclick, "data-key": column.id }, column.title));
  };
  refill(byId("loops").tHead, [element("tr", { "aria-rowindex": 1 }, COLUMNS.map(heading))]);
}

function drawRows() {
  const row = (loop, at) => {
    const cell = (column) => element("td", {
      class: classOf(column), title: column.tip?.(loop) ?? null,
      onclick: () => openLoop(loop, column.analysis),
    }, column.cell(loop));
    const properties = { id: `loop-${loop}`, "aria-rowindex": topRow + at + 2, "aria-selected": loop === state.cursor };
    return element("tr", properties, COLUMNS.map(cell));
  };
  const rows = listed.slice(topRow, topRow + rowsInView()).map(row);
  const nothing = element("tr", null, element("td", { colspan: 3, class: "faint" }, "No loop matches."));
  refill(byId("loops").tBodies[0], rows.length ? rows : [nothing]);
  byId("loops").setAttribute("aria-activedescendant", byId(`loop-${state.cursor}`)?.id ?? "");
}

let ownScroll = 0;

/** Lays the table out, with the cursor in view if `follow`. */
function drawTable(follow) {
  drawHeadings();
  const at = follow ? listed.indexOf(state.cursor) : -1;
  if (at >= 0) topRow = Math.max(Math.min(topRow, at), at - rowsInView() + 1);
  topRow = Math.min(topRow, lastTopRow());
  drawRows();
  const slack = scroller.clientHeight - byId("loops").offsetHeight;
  byId("spacer").style.height = `${lastTopRow() && slack + Math.min(TALLEST_SPACER, lastTopRow() * ROW_HEIGHT)}px`;
  scroller.scrollTop = lastTopRow() && (topRow / lastTopRow()) * scrollRange();
  ownScroll = scroller.scrollTop;
}

scroller.onscroll = () => {
  if (scroller.scrollTop === ownScroll) return;
  ownScroll = scroller.scrollTop;
  topRow = Math.max(0, Math.min(lastTopRow(), Math.round((ownScroll / (scrollRange() || 1)) * lastTopRow())));
  drawRows();
};

function focusTable() {
  byId("loops").focus({ preventScroll: true });
  byId("explorer").scrollIntoView({ block: "center" });
}

// The first click of two opens a loop and moves the page, so the second would land on another.
let wasRowClicked = false;
document.addEventListener("click", (event) => {
  if (event.detail > 1 && wasRowClicked) event.stopPropagation();
  else wasRowClicked = Boolean(event.target.closest("#loops tbody, #time"));
}, true);

byId("loops").onkeydown = (event) => {
  if (event.target !== byId("loops") || event.altKey || event.ctrlKey || event.metaKey || !listed.length) return;
  const at = listed.indexOf(state.cursor);
  const page = rowsInView();
  const target = { ArrowDown: at + 1, ArrowUp: at - 1, PageDown: at + page, PageUp: at - page, Home: 0, End: Infinity }[event.key];
  const turn = { ArrowRight: 1, ArrowLeft: ANALYSES.length - 1 }[event.key];
  if (target !== undefined) {
    update({ cursor: listed[Math.max(0, Math.min(listed.length - 1, target))] });
    focusTable();
  } else if (turn && state.isOpen) {
    update({ about: (state.about + turn) % ANALYSES.length });
  } else if (event.key === "Enter" || event.key === " ") {
    openLoop(listed[Math.max(0, at)]);
  } else {
    return;
  }
  event.preventDefault();
};
