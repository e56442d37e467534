// The tiles, where the time goes, the coverage by project, and the ranking of blockers.

const MOST_PROJECTS = 200;
const COSTLIEST = 8;

/** Each sorts a loop into one of its parts, or none. `headline` is the first part of the printed share. */
const MEASURES = [
  {
    title: "Depth (% nested)", share: "nested", headline: 1,
    parts: [["1", "depth-1"], ["2", "depth-2"], ["3", "depth-3"], ["4+", "depth-4"]],
    partOf: (loop) => Math.min(loops.depth[loop], 4) - 1,
  },
  {
    title: "Exact trip count", share: "counted", headline: 0,
    parts: [["constant", "count"], ["formula", "count-soft"]],
    partOf: (loop) => (!loops.trips[loop] ? -1 : isNumeral[loops.trips[loop]] ? 0 : 1),
  },
  {
    title: "In a SCoP", share: "in a SCoP", headline: 0,
    parts: [["pays", "good"], ["other", "good-soft"]],
    partOf: (loop) => (pays(loop, SCOP) ? 0 : isYes(loop, SCOP) ? 1 : -1),
  },
];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const countOf = (scope, holds) => scope.reduce((count, loop) => count + Boolean(holds(loop)), 0);

/** A bar of `[count, colour]` segments out of `whole`, and a figure after it. */
function gauge(segments, whole, figure, description) {
  const segment = ([count, colour]) =>
    count > 0 && element("i", { style: `width: max(2px, ${(100 * count) / whole}%); background: var(--${colour})` });
  return element("td", { title: description },
    element("div", { class: "gauge" },
      element("span", { class: "bar", role: "img", "aria-label": description }, segments.map(segment)),
      element("span", { class: "number" }, figure)));
}

function drawTiles(scope) {
  const tile = (title, count, remark) =>
    element("div", { class: "card" },
      element("dt", null, title),
      element("dd", null, element("b", null, numeral(count)), element("span", { class: "faint" }, remark)));
  const share = (title, holds) => {
    const count = countOf(scope, holds);
    return tile(title, count, percent(count, scope.length));
  };
  const holders = countOf(scope.map((loop, at) => at === 0 || owners[loop] !== owners[scope[at - 1]]), Boolean);
  const nests = countOf(scope, (loop) => !isInnermost(loop));
  refill(byId("tiles"), [
    tile("Loops", scope.length, counted(holders, "function")),
    share("Exact trip count", (loop) => loops.trips[loop]),
    VECTORISE >= 0 && share(isObserved ? "Vectorised" : "Vectorisable", isVectorised),
    share("In a SCoP", (loop) => isYes(loop, SCOP)),
    tile("Perfect nests", countOf(scope, (loop) => pays(loop, PERFECT)), `of ${counted(nests, "nest")}`),
    share("Worth rewriting", isWorthRewriting),
  ]);
}

/** The costliest source loops. Samples add up over copies; of guesses the greatest counts. */
function drawTime() {
  const highest = new Map();
  const isInProject = (loop) => state.project < 0 || functionOf(loop).project === state.project;
  for (const loop of sortedLoops("time -1")) {
    if (!timeOf(loop) || (!hasSamples && highest.size === COSTLIEST)) break;
    if (!isInProject(loop)) continue;
    const known = highest.get(sourceKey(loop));
    if (!known) highest.set(sourceKey(loop), { loop, time: timeOf(loop) });
    else if (hasSamples) known.time += timeOf(loop);
  }
  const ranked = [...highest.values()].sort((a, b) => b.time - a.time).slice(0, COSTLIEST);
  const row = ({ loop, time }) => {
    const colour = isVectorised(loop) ? "good" : isInnermost(loop) ? "bad-soft" : "depth-2";
    return element("tr", null,
      element("th", { scope: "row" }, element("button", {
        class: "mono", title: placeOf(loop), onclick: () => openLoop(loop), "data-key": `time-${loop}`,
      }, placeOf(loop, baseName))),
      element("td", { class: "mono", title: texts[functionOf(loop).name] }, shortName(texts[functionOf(loop).name])),
      gauge([[time, colour]], ranked[0].time, timeText(time), `${timeText(time)} ${hasSamples ? "of the samples" : "cycles in a call"}`),
      element("td", null, VECTORISE >= 0 && outcomeBadge(loop, VECTORISE)));
  };
  byId("time").closest("section").hidden = !ranked.length;
  byId("time-heading").textContent = hasSamples ? "Where the time goes" : "Where the time may go";
  byId("time-about").textContent = hasSamples ? "Share of all samples" : "A guess at the cycles in one call; --run measures them";
  refill(byId("time").tBodies[0], ranked.map(row));
}

const coverage = remembered((counting) => {
  const blank = (name, number) => ({ name, number, size: 0, counts: MEASURES.map(({ parts }) => parts.map(() => 0)) });
  const [total, projects] = [blank("All", -1), index.projects.map(blank)];
  for (const loop of countedLoops(counting)) {
    const project = projects[functionOf(loop).project];
    total.size++;
    project.size++;
    MEASURES.forEach((measure, at) => {
      const part = measure.partOf(loop);
      if (part < 0) return;
      total.counts[at][part]++;
      project.counts[at][part]++;
    });
  }
  const ranked = projects.filter((project) => project.size).sort((a, b) => b.size - a.size);
  return ranked.length > 1 ? [total, ...ranked] : ranked;
});

function drawProjects() {
  const key = ([name, colour]) => element("span", null, element("i", { style: `background: var(--${colour})` }), name);
  const heading = ({ title, parts }) => element("th", null, title, element("div", { class: "legend" }, parts.map(key)));
  const row = ({ name, number, size, counts }) => {
    const isChosen = number >= 0 && number === state.project;
    const onclick = () => update({ project: isChosen ? -1 : number });
    const bar = ({ parts, headline, share }, at) => {
      const figure = percent(sum(counts[at].slice(headline)), size);
      const split = parts.map(([part], each) => `${part}: ${numeral(counts[at][each])}`).join(", ");
      return gauge(parts.map(([, colour], each) => [counts[at][each], colour]), size, figure, `${figure} ${share} (${split})`);
    };
    return element("tr", { class: number < 0 ? "total" : isChosen ? "chosen" : null },
      element("th", { scope: "row" },
        element("button", { onclick, title: name, "aria-pressed": isChosen, "data-key": `project-${number}` }, name)),
      element("td", { class: "number" }, numeral(size)),
      MEASURES.map(bar));
  };
  const rows = coverage(state.counting);
  const more = rows.length - 1 - MOST_PROJECTS;
  refill(byId("projects"), [
    element("thead", null, element("tr", null,
      element("th", { style: "width: 19%" }, "Project"),
      element("th", { style: "width: 76px", class: "number" }, "Loops"),
      MEASURES.map(heading))),
    element("tbody", null, rows.slice(0, 1 + MOST_PROJECTS).map(row),
      more > 0 && element("tr", null, element("td", { colspan: 5, class: "faint" }, `and ${counted(more, "smaller project")}`))),
  ]);
}

/** Pairs of a kind of verdict and how many loops have it. */
function tallyKinds(scope) {
  const counts = new Uint32Array(kinds.length);
  for (const loop of scope) counts[loops.kinds[state.analysis][loop]]++;
  return kinds.map((kind, at) => [kind, counts[at]]).filter(([, count]) => count);
}

function drawBlockers(scope) {
  refill(byId("analyses"), ANALYSES.map(({ name }, analysis) => element("button", {
    onclick: () => update({ analysis }), "aria-pressed": analysis === state.analysis, "data-key": `tab-${analysis}`,
  }, name)));

  const tally = tallyKinds(scope);
  const rows = codes.map((code, number) => ({ ...code, number, blocks: 0, admits: 0 }));
  for (const [{ blockers, needs }, count] of tally) {
    for (const code of blockers) rows[code].blocks += count;
    if (needs.length === 1) rows[needs[0]].admits += count;
  }
  const ranked = rows.filter((row) => row.blocks || row.admits);
  ranked.sort((a, b) => b.blocks - a.blocks || a.name.localeCompare(b.name));
  const most = (column) => Math.max(...ranked.map((row) => row[column]));
  const row = ({ name, category, help, number, blocks, admits }) => {
    const isChosen = state.blocker?.code === number && state.blocker.analysis === state.analysis;
    const onclick = () => {
      update({ blocker: isChosen ? null : { analysis: state.analysis, code: number } });
      if (!isChosen) focusTable();
    };
    const others = () => state.lifted.filter((code) => code !== number);
    const onchange = ({ target }) => update({ lifted: target.checked ? [...others(), number] : others() });
    const title = `${name} (${category})${help ? `: ${help}` : ""}`;
    return element("tr", { class: isChosen ? "chosen" : null },
      element("th", { scope: "row" }, element("button", { onclick, title, class: "mono", "data-key": `code-${number}` }, name)),
      gauge([[blocks, "bad-soft"]], most("blocks"), numeral(blocks), `blocks ${counted(blocks, "loop")}`),
      gauge([[admits, "good"]], most("admits"), numeral(admits), `lifting it alone admits ${counted(admits, "loop")}`),
      element("td", null, element("input", {
        type: "checkbox", onchange, checked: state.lifted.includes(number) ? "" : null, "data-key": `lift-${number}`, "aria-label": `Lift ${name}`,
      })));
  };
  refill(byId("blockers"), [
    ranked.length > 0 && element("thead", null, element("tr", null,
      element("th", { style: "width: 36%" }, "Reason"),
      element("th", null, "Loops blocked"),
      element("th", null, "Admitted if lifted"),
      element("th", { style: "width: 42px" }, "Lift"))),
    element("tbody", null, ranked.map(row),
      !ranked.length && element("tr", null, element("td", { class: "faint" }, "Nothing blocks this analysis here."))),
  ]);
  drawLifted(scope, tally, ranked);
  const [chart, chosen] = [byId("blockers").parentNode, byId("blockers").querySelector(".chosen")];
  const top = chosen && chosen.offsetTop - byId("blockers").tHead.offsetHeight;
  if (chosen) chart.scrollTop = Math.min(top, Math.max(chart.scrollTop, chosen.offsetTop + chosen.offsetHeight - chart.clientHeight));
}

function drawLifted(scope, tally, ranked) {
  const lifted = ranked.filter((row) => state.lifted.includes(row.number)).length;
  if (!lifted) {
    const hint = "A loop is admitted when nothing else blocks it or a loop inside it. Tick several to lift them together.";
    return refill(byId("lifted"), [ranked.length > 0 && hint]);
  }
  const isAdmitted = ([{ needs }]) => needs.length && needs.every((code) => state.lifted.includes(code));
  const admitted = sum(tally.filter(isAdmitted).map(([, count]) => count));
  const now = countOf(scope, (loop) => isYes(loop, state.analysis));
  refill(byId("lifted"), [
    `Lifting ${counted(lifted, "blocker")} admits `,
    element("b", null, counted(admitted, "loop")),
    `: ${percent(now + admitted, scope.length)} of all, up from ${percent(now, scope.length)}.`,
    " It is an estimate, since one blocker can hide another.",
  ]);
}
