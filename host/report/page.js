// Names and messages are users' text: they reach the page only as text nodes and attribute values.
// Only the chosen scan's pictures are loaded.

const PICTURE_HEIGHT = 300;
const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const figure = (picture, caption) => html("figure", {}, picture, html("figcaption", {}, caption));

const UNITS = { mm: "mm", mm2: "mm²", mm3: "mm³", percent: "%" };
const heading = (column) =>
  column.replace(/_(mm[23]?|percent)$/, (_, unit) => ` (${UNITS[unit]})`).replaceAll("_", " ");
const shown = (value) =>
  typeof value !== "number" || Number.isInteger(value) ? String(value ?? "")
  : Math.abs(value) >= 1000 ? value.toFixed(0) : value.toPrecision(4);

// The table

function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// The median absolute deviation is scaled to a Gaussian's deviation. Where nearly all scans agree, a difference of a
// few percent is still no outlier.
function outlierTest(column) {
  const values = study.scans.map((scan) => scan.row[column]).filter((value) => typeof value === "number");
  if (values.length < 5) return () => false;
  const middle = median(values);
  const spread = Math.max(1.4826 * median(values.map((value) => Math.abs(value - middle))), 0.02 * Math.abs(middle));
  return (value) => typeof value === "number" && Math.abs(value - middle) > 3.5 * spread;
}

function tableColumns() {
  const unsized = study.scans.some((scan) => scan.row.status !== "failed" && !scan.spacing_mm);
  const wanted = (column) =>
    study.scans.some((scan) => scan.row[column]) && (unsized || !column.endsWith("_voxels")) &&
    !/^(name|status|message|input|thinnest_wall_[xyz]_mm)$/.test(column);
  return ["name", "status", "outliers", "message", ...study.columns.filter(wanted)];
}

function sortBy(column, cell) {
  const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
  cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const collator = new Intl.Collator(undefined, { numeric: true });
  const empty = (value) => (value ?? "") === "";
  study.scans.sort(({ row: { [column]: a } }, { row: { [column]: b } }) =>
    empty(a) || empty(b) ? empty(a) - empty(b) : sign * (typeof a === "number" ? a - b : collator.compare(a, b)));
  $("tbody").replaceChildren(...study.scans.map((scan) => scan.line));
}

function makeTable() {
  const columns = tableColumns();
  const isText = (column) => ["name", "status", "message"].includes(column);
  const tests = columns.map(outlierTest);
  for (const scan of study.scans) {
    const odd = columns.map((column, i) => tests[i](scan.row[column]));
    scan.row.outliers = odd.filter(Boolean).length || null;
    const cells = columns.map((column, i) =>
      html("td", { class: odd[i] ? "outlier" : isText(column) ? "text" : "" }, shown(scan.row[column])));
    scan.line = html("tr", { class: scan.row.status }, ...cells);
    scan.line.onclick = () => choose(scan);
  }
  $("thead").append(html("tr", {}, ...columns.map((column) => {
    const cell = html("th", { class: isText(column) ? "text" : "" }, html("button", {}, heading(column)));
    cell.onclick = () => sortBy(column, cell);
    return cell;
  })));
  $("tbody").append(...study.scans.map((scan) => scan.line));
  const count = (test) => study.scans.filter(({ row }) => test(row)).length;
  $("#counts").textContent = `${count((row) => row.status !== "failed")} labelled, ` +
    `${count((row) => row.status === "failed")} failed, ${count((row) => row.status === "check")} to check, ` +
    `${count((row) => row.status === "ok" && row.message)} with warnings, ${count((row) => row.outliers)} with outliers`;
}

// One scan

function sliceFigures(scan) {
  const { size: [width, height], tiles, placed } = scan.preview.slices;
  const scale = PICTURE_HEIGHT / Math.max(...tiles.map(({ extent }) => Math.max(extent[1], extent[0] / 2)));
  const planes = ["Axial, right on the right", "Coronal, right on the right", "Sagittal, front on the right"];
  const image = (attributes) => svg("image", { href: `${scan.url}_slices.png`, width, height, ...attributes });
  return tiles.map((tile, i) => figure(
    svg("svg", {
      viewBox: [tile.left, 0, ...tile.size].join(" "), preserveAspectRatio: "none",
      width: scale * tile.extent[0], height: scale * tile.extent[1],
    }, image({}), image({ class: "labels", y: -height / 2 })),
    `${placed && !scan.teeth ? `${planes[i]}: ` : ""}${"xyz"[tile.axis]} = ${tile.index}`));
}

function histogramFigure(scan) {
  const { low, step, counts } = scan.preview.histogram;
  const [width, top, bottom] = [480, 32, 170];
  const names = scan.teeth ? {} : ["dark", "middle", "bright"];
  const levels = Object.entries(scan.levels).filter(([, value]) => value !== null);
  const ends = [low, low + step * counts.length, ...levels.map(([, value]) => value)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const x = (value) => 40 + ((width - 80) * (value - least)) / (most - least);
  const y = (count) => bottom - (bottom - top) * Math.sqrt(count / Math.max(...counts, 1));
  const label = (value, height, text) => svg("text", { x: x(value), y: height, "text-anchor": "middle" }, text);
  const outline = counts.map((count, i) => `V${y(count)}H${x(low + step * (i + 1))}`).join("");
  return figure(
    svg("svg", { id: "histogram", width, height: bottom + 32 },
      svg("path", { d: `M${x(low)},${bottom}${outline}V${bottom}Z`, fill: "#a9b2bf" }),
      ...levels.flatMap(([name, value], i) => [
        svg("path", { class: "level", d: `M${x(value)},${top - 14 * (i % 2)}V${bottom + 3}`, stroke: "#1c2026" }),
        label(value, top - 4 - 14 * (i % 2), names[name] ?? name),
        label(value, bottom + 15 + 14 * (i % 2), shown(value)),
      ])),
    `${scan.teeth ? "Values in and around the tooth" : "The brain's values without their bias"}, and the tissue ` +
      "levels. Heights are square roots.");
}

// For one scan its row of the table; for several teeth, a column for each.
function numberTables(scan) {
  const ofTooth = ({ tissues, measures }, i) => ({
    tooth: i + 1,
    ...Object.fromEntries(Object.entries(tissues).map(([name, tissue]) => [`${name}_mm3`, tissue.volume_mm3])),
    ...measures,
  });
  const sets = scan.teeth?.length > 1 ? scan.teeth.map(ofTooth) : [scan.row];
  const lines = Object.keys(sets[0])
    .filter((key) => key !== "outliers" && sets.some((set) => typeof set[key] === "number"))
    .map((key) => html("tr", {}, html("th", {}, heading(key)), ...sets.map((set) => html("td", {}, shown(set[key])))));
  const half = Math.ceil(lines.length / 2);
  return [lines.slice(0, half), lines.slice(half)].map((part) => html("table", {}, ...part));
}

let chosen;

function choose(scan) {
  chosen?.line.removeAttribute("aria-selected");
  chosen = scan;
  scan.line.setAttribute("aria-selected", true);
  $("#name").textContent = scan.row.name;
  $("#message").textContent = scan.row.message;
  $("#input").textContent = scan.row.input;
  for (const part of ["#legend", "#pictures"]) $(part).replaceChildren();
  $("#numbers").replaceChildren(...numberTables(scan));
  if (!scan.preview) return;
  for (const [name, colour] of Object.entries(scan.preview.slices.colours)) {
    const swatch = html("i");
    swatch.style.backgroundColor = colour;
    $("#legend").append(swatch, name);
  }
  $("#pictures").append(...sliceFigures(scan));
  $("#numbers").prepend(histogramFigure(scan));
  if (!scan.teeth) return;
  const shaded = html("img", { src: `${scan.url}_shaded.png`, height: PICTURE_HEIGHT, alt: "Shaded view" });
  $("#pictures").append(figure(shaded, "Upright, with the pulp"));
  $("#numbers").append(html("a", { href: `${scan.url}_canals.csv` }, "Table of canals"));
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key.toLowerCase() === "l") $("#overlay").click();
  const next = study.scans[study.scans.indexOf(chosen) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  choose(next);
  next.line.cells[0].scrollIntoView({ block: "nearest" });
};

makeTable();
choose(study.scans.find((scan) => scan.preview) ?? study.scans[0]);
