// Source listings, with notes under the lines that they are about.

const TOKENS = /(\/\/.*|\/\*.*?(?:\*\/|$))|"(?:\\.|[^"\\])*"|\b(for|while|do|loop|in|if|else|switch|match|case|break|continue|goto|return)\b/g;

/** The lines of a file that the page holds, by number. */
const linesOf = remembered((file) => {
  const runs = unpacked.get(`source-${file}`) ?? [];
  return new Map(runs.flatMap(([first, lines]) => lines.map((text, at) => [first + at, text])));
});

/** The offset in `text` of a column. rustc counts characters, and other compilers bytes. */
function offsetOf(text, column, file) {
  if (files[file].endsWith(".rs")) return [...text].slice(0, column - 1).join("").length;
  return new TextDecoder().decode(new TextEncoder().encode(text).subarray(0, column - 1)).length;
}

/** The text from `indent` on, coloured, with the word or operator at each of `offsets` marked. */
function highlighted(text, offsets, indent) {
  const styles = Array(text.length).fill("");
  for (const { 0: token, 1: comment, 2: keyword, index: at } of text.matchAll(TOKENS)) {
    styles.fill(comment ? "comment" : keyword ? "keyword" : "", at, at + token.length);
  }
  for (const at of offsets) {
    styles.fill("mark", at, at + (/^(?:\w+|[-+*/%&|^<>=!]+|.)/u.exec(text.slice(at))?.[0].length ?? 0));
  }
  const spans = [];
  for (let start = indent, end = start; start < text.length; start = end) {
    while (styles[end] === styles[start]) end++;
    const [part, style] = [text.slice(start, end), styles[start]];
    spans.push(style === "mark" ? element("mark", null, part) : element("span", { class: style || null }, part));
  }
  return spans;
}

/** How many blanks all the lines start with alike. */
function sharedIndent(lines) {
  const blanks = lines.filter(Boolean).map((text) => /^\s*/.exec(text)[0]);
  let length = 0;
  while (blanks.length && blanks.every((each) => each[length] && each[length] === blanks[0][length])) length++;
  return length;
}

/** `marks` are `{ line, column, note }`, and `styleOf` gives the class of a line. */
function listing(file, numbers, marks, styleOf) {
  const lines = linesOf(file);
  const shown = [...new Set(numbers)].filter((number) => lines.has(number)).sort((a, b) => a - b);
  const indent = sharedIndent(shown.map((number) => lines.get(number)));
  const row = (style, number, ...code) =>
    element("div", { class: `line ${style}` }, element("span", { class: "number" }, number), element("code", null, ...code));
  const rows = shown.flatMap((number, at) => {
    const [text, here] = [lines.get(number), marks.filter((mark) => mark.line === number)];
    const offsets = here.filter((mark) => mark.column).map((mark) => offsetOf(text, mark.column, file));
    return [
      at > 0 && shown[at - 1] < number - 1 && row("", "⋮"),
      row(styleOf(number), number, highlighted(text, offsets, indent)),
      ...here.map((mark) => mark.note),
    ];
  });
  return element("div", { class: "listing" }, element("h4", null, files[file]), rows);
}
