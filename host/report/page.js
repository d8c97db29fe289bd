// Shows a study as a gallery and as a table, lets the reviewer step through its scans, and keeps the
// reviewer's marks. Cards and rows are built only as they are scrolled to, and only the visible pictures are
// loaded.

const [[, , , , ...COLUMNS], ...ROWS] = JSON.parse($("#study").textContent);
const scans = ROWS.map(([url, labels, reviewTime, oldPreview, ...fields]) => {
  const row = {};
  COLUMNS.forEach((column, i) => (row[column] = fields[i]));
  return { url, labels, reviewTime, oldPreview, row };
});
const state = { list: "gallery", listed: scans, chosen: null, style: 0, figures: [] };

// The browser's local storage keeps the reviewer's marks until gpuseg has taken them into the table.

const STORE = `gpuseg marks of ${location.pathname}`;
const marks = new Map();
try {
  for (const mark of JSON.parse(localStorage[STORE] ?? "[]")) marks.set(mark.name, mark);
} catch {
  // Some browsers give no local storage to a page that was opened from a file.
}
const takenIn = new Map(scans.map((scan) => [scan, scan.row.review]));
for (const { row, labels, reviewTime } of scans) {
  // A later mark in the table, such as another reviewer's, replaces this browser's.
  if (Date.parse(reviewTime) > Date.parse(marks.get(row.name)?.time)) marks.delete(row.name);
  if (marks.get(row.name)?.labels === labels) row.review = marks.get(row.name).review;
}

function mark(scan, review) {
  scan.row.review = review;
  marks.set(scan.row.name, { name: scan.row.name, review, labels: scan.labels, time: new Date().toISOString() });
  try {
    localStorage[STORE] = JSON.stringify([...marks.values()]);
  } catch {
    // Without local storage, the marks can still be saved to a file.
  }
  for (const field of scan.reviewFields ?? []) field.textContent = review;
  showCounts();
}

// Downloads the marks as review.json. The file includes the marks that are already in the table, so it can
// replace an earlier file.
function saveMarks() {
  const earlier = scans.filter(({ row, labels, reviewTime }) => (row.review || reviewTime) && marks.get(row.name)?.labels !== labels)
    .map(({ row: { name, review }, labels, reviewTime }) => ({ name, review, labels, time: reviewTime }));
  const text = JSON.stringify({ format: 1, marks: [...earlier, ...marks.values()] }, null, 1);
  html("a", { href: URL.createObjectURL(new Blob([text], { type: "application/json" })), download: "review.json" }).click();
}

function showCounts() {
  const count = (test) => scans.filter(test).length;
  $("#counts").textContent = [
    [count(({ row }) => row.status !== "failed"), "labelled"],
    ...[["status", "failed"], ["status", "check", "to check"], ["review", "accepted"], ["review", "rejected"], ["corrected", "yes", "corrected"]]
      .map(([column, value, words]) => [count(({ row }) => row[column] === value), words ?? value]),
  ].filter(([number]) => number).map((part) => part.join(" ")).join(", ");
  const waiting = count((scan) => scan.row.review !== takenIn.get(scan));
  $("#saving").textContent = waiting ? `${waiting} not yet in the table: save review.json into this folder, and run gpuseg again` : "";
}

function reviewField(scan, tag) {
  const field = html(tag, { class: "review text" }, scan.row.review);
  (scan.reviewFields ??= []).push(field);
  return field;
}

// The code below finds the measures in which a scan is an outlier.

const median = (sorted) => (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;

// Returns a test of whether a value lies more than 3.5 standard deviations from its column's median. The
// deviation is estimated from the median absolute deviation. It is at least 2% of the median, so that a small
// difference is no outlier even where nearly all scans agree.
function outlierTest(column) {
  const values = Float64Array.from(scans.map((scan) => scan.row[column]).filter((value) => typeof value === "number")).sort();
  if (values.length < 5) return () => false;
  const middle = median(values);
  const spread = Math.max(1.4826 * median(values.map((value) => Math.abs(value - middle)).sort()), 0.02 * Math.abs(middle));
  return (value) => typeof value === "number" && Math.abs(value - middle) > 3.5 * spread;
}

const unsized = scans.some(({ row }) => row.status !== "failed" && COLUMNS.every((column) => !column.endsWith("_mm3") || row[column] === null));
const MEASURES = COLUMNS.filter((column) => !/^thinnest_wall_[xyz]_mm$/.test(column) && (unsized || !column.endsWith("_voxels")) &&
  scans.some(({ row }) => typeof row[column] === "number" && row[column] !== 0));
const isOutlier = new Map(MEASURES.map((column) => [column, outlierTest(column)]));
const outliersOf = ({ row }) => MEASURES.filter((column) => isOutlier.get(column)(row[column]));
for (const scan of scans) scan.row.outliers = outliersOf(scan).length || null;

// The code below builds the gallery and the table.

const CARD = { width: 404, height: 170 };

const picturesInView = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    picturesInView.unobserve(target);
    detailsOf(target.scan).then((details) => {
      if (!details) return;
      target.append(...canvasesFor(details.stacks, CARD.width, CARD.height).map((canvas, i) => {
        // A card draws labels as translucent fills, since outlines would hide the scan in so small a picture.
        drawSlice(canvas, details, details.stacks[i], middleOf(details.stacks[i]), "fills");
        return canvas;
      }));
    });
  }
});

function card(scan) {
  const { row } = scan;
  const pictures = scan.labels ? [Object.assign(html("div", { class: "slices" }), { scan })] : [];
  for (const picture of pictures) picturesInView.observe(picture);
  const notes = [row.status, row.compared_with && `change since ${row.compared_with}: ${row.change_status}`, row.corrected === "yes" && "corrected", row.outliers && `unusual ${outliersOf(scan).slice(0, 3).map(heading).join(", ")}`];
  return html("button", { class: `card ${row.status}` }, ...pictures,
    html("p", {}, html("b", {}, row.name), ` ${notes.filter(Boolean).join(" · ")} `, reviewField(scan, "span")),
    html("p", { class: "message" }, [row.message, row.change_message].filter(Boolean).join("; ")));
}

const TEXTS = ["name", "status", "review", "corrected", "message", "method"];
const TABLE_COLUMNS = [...TEXTS.slice(0, -1), "outliers", ...MEASURES, "method"];

function line(scan) {
  return html("tr", { class: scan.row.status }, ...TABLE_COLUMNS.map((column) => column === "review" ? reviewField(scan, "td")
    : html("td", { class: TEXTS.includes(column) ? `text ${column}` : isOutlier.get(column)?.(scan.row[column]) ? "outlier" : "" },
      shown(scan.row[column]))));
}

const endInView = new IntersectionObserver((entries) => {
  if (entries.some((entry) => entry.isIntersecting)) extendList();
});

function extendList() {
  const [holder, make, more] = state.list === "gallery" ? [$("#gallery"), card, 48] : [$("#table tbody"), line, 200];
  const added = state.listed.slice(holder.children.length, holder.children.length + more)
    .map((scan) => Object.assign(make(scan), { onclick: () => choose(scan) }));
  holder.append(...added);
  endInView.disconnect();
  if (!added.length) return;
  endInView.observe(added[added.length >> 1]);
  endInView.observe(added.at(-1));
}

function show(part) {
  for (const main of document.querySelectorAll("main")) main.hidden = main.id !== part;
  for (const list of ["gallery", "table"]) $(`#show-${list}`).setAttribute("aria-pressed", list === part);
  if (part !== "viewer") state.chosen = null;
}

function showList(list) {
  const words = $("#filter").value.toLowerCase();
  state.list = list;
  state.listed = scans.filter(({ row }) => [row.name, row.status, row.review].some((text) => text.toLowerCase().includes(words)));
  for (const holder of ["#gallery", "#table tbody"]) $(holder).replaceChildren();
  show(list);
  extendList();
}

function sortBy(column, field) {
  const sign = field.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of field.parentNode.children) other.removeAttribute("aria-sort");
  field.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const empty = (value) => (value ?? "") === "";
  scans.sort(({ row: { [column]: a } }, { row: { [column]: b } }) =>
    empty(a) || empty(b) ? empty(a) - empty(b) : sign * (typeof a === "number" ? a - b : collator.compare(a, b)));
  showList("table");
}

// The code below shows one scan, and handles the keys that step through the scans and mark them.

async function choose(scan) {
  const { row } = scan;
  const place = state.listed.indexOf(scan);
  state.chosen = scan;
  show("viewer");
  $("#viewer").className = row.status;
  $("#correcting").hidden = !scan.labels;
  const files = scan.url.replace(/[^/]*$/, () => row.name);
  const texts = {
    "#name": row.name, "#place": `${place + 1} of ${state.listed.length}`, "#review": row.review, "#message": row.message,
    ".input": row.input, ".nifti": `${files}_dseg.nii.gz`, ".nrrd": `${files}_dseg.seg.nrrd`,
  };
  for (const [selector, text] of Object.entries(texts)) document.querySelectorAll(selector).forEach((node) => (node.textContent = text));
  for (const part of ["#legend", "#change", "#pictures", "#structures", "#template", "#numbers"]) $(part).replaceChildren();
  state.figures = [];

  const details = await detailsOf(scan);
  const currentStyle = () => STYLES[state.style];
  const canals = details ? await canalFigures(details, currentStyle) : [];
  const change = await changeFigures(scan, currentStyle);
  const [width, height] = [$("#pictures").clientWidth - 48, Math.max(0.62 * innerHeight, 300)];
  const structures = details ? await structureFigures(details, width, height, currentStyle) : [];
  const template = details ? await templateFigures(details, width, height, currentStyle) : [];
  if (state.chosen !== scan) return;
  $("#change").replaceChildren(...change);
  if (state.listed[place + 1]) detailsOf(state.listed[place + 1]);
  $("#numbers").replaceChildren(...numberTables(row, details?.teeth));
  if (!details) return;
  const isTooth = typeof row.teeth === "number";
  state.figures = sliceFigures(details, width, height, currentStyle);
  $("#legend").replaceChildren(...legendOf(details));
  $("#pictures").replaceChildren(...state.figures);
  $("#structures").replaceChildren(...structures);
  $("#template").replaceChildren(...template);
  state.figures.push(...[...structures, ...template].filter((part) => part.move));
  $("#numbers").prepend(histogramFigure(details));
  if (!details.labels && row.corrected === "yes") $("#message").append(" These pictures show the labels before their correction.");
  if (!isTooth) return;
  $("#numbers").prepend(figure("Upright, with the pulp", html("img", { src: `${scan.url}_shaded.png`, height: 280, alt: "Shaded view" })));
  $("#numbers").prepend(...canals);
  state.figures.push(...[...canals, ...change].filter((part) => part.move));
  $("#numbers").append(html("a", { href: `${scan.url}_canals.csv` }, "Sections of the canals"));
}

function step(by) {
  choose(state.listed[state.listed.indexOf(state.chosen) + by] ?? state.chosen);
}

function judge(review) {
  mark(state.chosen, review);
  step(review ? 1 : 0);
}

const scrollSlices = (steps) => state.figures.forEach((slices) => slices.move(steps));
const KEYS = {
  a: () => judge("accepted"),
  r: () => judge("rejected"),
  u: () => judge(""),
  l: () => {
    state.style = (state.style + 1) % STYLES.length;
    scrollSlices(0);
  },
  s: saveMarks,
  arrowleft: () => step(-1),
  arrowright: () => step(1),
  arrowup: () => scrollSlices(1),
  arrowdown: () => scrollSlices(-1),
  escape: () => show(state.list),
};

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === $("#filter")) return;
  const key = event.key.toLowerCase();
  if (!state.chosen && key === "arrowright" && state.listed.length) return choose(state.listed[0]);
  if (!KEYS[key] || (!state.chosen && key !== "s")) return;
  event.preventDefault();
  KEYS[key]();
};
$("#accept").onclick = KEYS.a;
$("#reject").onclick = KEYS.r;
$("#save").onclick = saveMarks;
$("#filter").oninput = () => showList(state.list);
for (const list of ["gallery", "table"]) $(`#show-${list}`).onclick = () => showList(list);
$("thead").append(html("tr", {}, ...TABLE_COLUMNS.map((column) => {
  const field = html("th", { class: TEXTS.includes(column) ? "text" : "" }, html("button", {}, heading(column)));
  field.onclick = () => sortBy(column, field);
  return field;
})));

// Scans to check are listed first, then failed scans, then outliers, and then the rest.
const urgency = ({ row }) => (row.status === "check" || (row.compared_with && row.change_status !== "ok") ? 0 : row.status === "failed" ? 1 : row.outliers ? 2 : 3);
scans.sort((a, b) => urgency(a) - urgency(b));
showCounts();
showList("gallery");
