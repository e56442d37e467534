// Keeps what the reader has chosen in the page's address, for links, reloading, Back and Forward.
// Everything goes by name, so that a link still works in the next report on the same code.

const nameOfLoop = (loop) => `${texts[functionOf(loop).name]}:${texts[loops.id[loop]]}`;
const namesakes = (name) => allLoops.filter((loop) => name.startsWith(texts[functionOf(loop).name]) && nameOfLoop(loop) === name);
const codeNamed = (name) => codes.findIndex((code) => code.name === name);
const found = (at, otherwise) => (at < 0 ? otherwise : at);

function addressOf(chosen) {
  const fields = {
    project: index.projects[chosen.project] ?? "",
    count: chosen.counting,
    chart: ANALYSES[chosen.analysis].id,
    lift: chosen.lifted.map((code) => codes[code].name).join(" "),
    search: chosen.search,
    show: VERDICT_FILTERS[chosen.verdict][0],
    blocker: chosen.blocker ? `${ANALYSES[chosen.blocker.analysis].id} ${codes[chosen.blocker.code].name}` : "",
    sort: `${chosen.descending ? "-" : ""}${chosen.sort}`,
  };
  if (!chosen.isOpen) return fields;
  const loop = nameOfLoop(chosen.cursor);
  return { loop, copy: namesakes(loop).indexOf(chosen.cursor) || undefined, about: ANALYSES[chosen.about].id, ...fields };
}

function writeAddress(isStep) {
  const usual = addressOf(START);
  const hash = `#${new URLSearchParams(Object.entries(addressOf(state)).filter(([name, value]) => value !== usual[name]))}`;
  if (hash !== (location.hash || "#")) history[isStep ? "pushState" : "replaceState"](null, "", hash);
}

function readAddress() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const get = (name) => fields.get(name) ?? "";
  const copies = fields.has("loop") ? namesakes(get("loop")) : [];
  const [analysis, code] = get("blocker").split(" ");
  const blocker = { analysis: analysisNamed(analysis), code: codeNamed(code) };
  const sort = COLUMNS.find(({ id }) => id === get("sort").replace(/^-/, ""))?.id;
  return {
    project: index.projects.indexOf(fields.get("project")),
    counting: [...byId("counting").options].find(({ value }) => value === get("count"))?.value ?? START.counting,
    analysis: found(analysisNamed(get("chart")), START.analysis),
    about: found(analysisNamed(get("about")), START.about),
    lifted: get("lift").split(" ").map(codeNamed).filter((each) => each >= 0),
    search: get("search"),
    verdict: found(VERDICT_FILTERS.findIndex(([name]) => name === get("show")), START.verdict),
    blocker: blocker.analysis < 0 || blocker.code < 0 ? null : blocker,
    sort: sort ?? START.sort,
    descending: sort ? get("sort").startsWith("-") : START.descending,
    cursor: copies[Number(get("copy"))] ?? copies[0] ?? state.cursor,
    isOpen: copies.length > 0,
  };
}
