// Connects the controls, and redraws what a change touches.

const MOST_MESSAGES = 1000;
let scope = allLoops;

function draw(changes) {
  const touches = (...names) => names.some((name) => name in changes);
  Object.assign(state, changes);
  for (const name of ["project", "counting", "verdict", "search"]) {
    if (byId(name).value !== String(state[name])) byId(name).value = state[name];
  }
  if (touches("project", "counting")) {
    scope = loopsInScope();
    drawTiles(scope);
    drawTime();
    drawProjects();
  }
  if (touches("project", "counting", "analysis", "blocker", "lifted")) drawBlockers(scope);
  if (touches("project", "counting", "blocker", "search", "verdict", "sort")) listLoops(scope);
  drawDetail();
  drawTable(touches("cursor", "isOpen"));
}

/** Opening or closing a loop and choosing a filter are steps that Back undoes. Moving and typing are not. */
function update(changes) {
  const isStep = ["isOpen", "project", "counting", "verdict", "blocker"].some((name) => name in changes);
  draw(changes);
  writeAddress(isStep);
}

function followAddress() {
  draw(readAddress());
  if (state.isOpen) focusTable();
}

function enterTable() {
  if (!listed.includes(state.cursor) && listed.length) update({ cursor: listed[0] });
  focusTable();
}

function drawMessages(id, heading) {
  const [box, messages] = [byId(id), index[id]];
  const entry = ([path, text]) => [element("dt", null, path), element("dd", null, text)];
  box.hidden = !messages.length;
  box.open = !allLoops.length;
  box.firstChild.textContent = heading + (messages.length > MOST_MESSAGES ? `; these are the first ${numeral(MOST_MESSAGES)}` : "");
  refill(box.lastChild, messages.slice(0, MOST_MESSAGES).flatMap(entry));
}

function drawHeader() {
  byId("title").textContent = index.title ? `Loops of ${index.title}` : "Loops";
  document.title = `${byId("title").textContent} · loopfacts`;
  const stages = [...new Set(functions.map(({ stage }) => texts[stage]))].sort();
  byId("about").textContent = [
    counted(index.modules.length, "module"),
    stages.length && `stage ${stages.join(", ")}`,
    `loopfacts ${index.version}`,
  ].filter(Boolean).join(" · ");

  drawMessages("failures", `${counted(index.failures.length, "input")} could not be analysed`);
  drawMessages("warnings", counted(index.warnings.length, "warning"));
  drawMessages("findings", `${counted(index.findings.length, "finding")} of the lints`);
  byId("findings").open = true;
  byId("no-loops").hidden = allLoops.length > 0;
  byId("no-loops").textContent = `No loops in ${counted(index.modules.length, "module")}.`;
}

function connectControls() {
  const projects = coverage("all").filter(({ number }) => number >= 0).sort((a, b) => a.name.localeCompare(b.name));
  for (const { name, number } of [{ name: "all", number: -1 }, ...projects]) byId("project").add(new Option(name, number));
  VERDICT_FILTERS.forEach(([name], number) => byId("verdict").add(new Option(name, number)));
  if (!functions.some(({ isDuplicate }) => isDuplicate)) byId("counting").querySelector('[value="functions"]').remove();

  byId("project").onchange = ({ target }) => update({ project: Number(target.value) });
  byId("counting").onchange = ({ target }) => update({ counting: target.value });
  byId("verdict").onchange = ({ target }) => update({ verdict: Number(target.value) });
  byId("search").oninput = ({ target }) => update({ search: target.value });
  byId("search").onkeydown = (event) => {
    if (!listed.length || (event.key !== "Enter" && event.key !== "ArrowDown")) return;
    event.preventDefault();
    update({ cursor: listed[0] });
    focusTable();
  };
  byId("blocker-filter").onclick = () => {
    update({ blocker: null });
    focusTable();
  };
  document.onkeydown = (event) => {
    if (event.target === byId("search")) return;
    if (event.key === "Escape" && state.isOpen) closeLoop();
    if (event.key === "l" && !event.ctrlKey && !event.metaKey && !event.altKey && event.target.tagName !== "SELECT") enterTable();
    if (event.key === "/") {
      event.preventDefault();
      byId("search").focus();
    }
  };
  byId("skip").onclick = enterTable;
  window.onpopstate = followAddress;
  window.onresize = () => drawTable(false);
}

drawHeader();
if (allLoops.length) {
  document.body.classList.add("has-loops");
  connectControls();
  followAddress();
}
