// Draws one scan's slices with their labels, its histogram and its measures. Names and messages come from
// users, so they reach the page only as text nodes and attribute values, never as HTML.

const $ = (selector) => document.querySelector(selector);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const figure = (caption, ...parts) => html("figure", {}, ...parts, html("figcaption", {}, caption));

const UNITS = { mm: "mm", mm2: "mm²", mm3: "mm³", percent: "%" };
const heading = (column) =>
  column.replace(/_(mm[23]?|percent)$/, (_, unit) => ` (${UNITS[unit]})`).replaceAll("_", " ");
const shown = (value) =>
  typeof value !== "number" || Number.isInteger(value) ? String(value ?? "")
  : Math.abs(value) >= 1000 ? value.toFixed(0) : value.toPrecision(4);

// Labels have Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
const COLOURS = [[86, 180, 233], [240, 228, 66], [213, 94, 0], [0, 158, 115], [204, 121, 167], [0, 114, 178], [230, 159, 0]];
const colourOf = (label) => COLOURS[(label - 1) % COLOURS.length];
const CRACKS = 5; // A tooth's cracks come with its labels, under this number.
const STYLES = ["outlines", "fills", "none"];
const FILL_OPACITY = 0.45;

// The code below loads a scan's pictures and details.

// Each scan's _report.js file calls this function to hand over its details and its compressed labels.
function receive(details, labels) {
  document.currentScript.received = { ...details, labels };
}

const loaded = (node) => new Promise((resolve, reject) => Object.assign(node, { onload: () => resolve(node), onerror: reject }));

// Converts the preview of a result in format 1 to the current form. Such a result has one slice in each
// plane, and its picture has the coloured labels below the grey slices.
function oldDetails({ slices, histogram }, picture) {
  const stacks = slices.tiles.map(({ left, size, extent, axis, index }) =>
    ({ caption: `${"xyz"[axis]} = ${index}`, left, top: 0, size: [...size, 1], extent }));
  return { stacks, histogram, picture, colours: slices.colours };
}

async function inflated(base64) {
  const packed = await fetch(`data:;base64,${base64}`);
  return new Uint8Array(await new Response(packed.body.pipeThrough(new DecompressionStream("deflate-raw"))).arrayBuffer());
}

async function fetchDetails(scan) {
  if (scan.oldPreview) return oldDetails(JSON.parse(scan.oldPreview), await loaded(html("img", { src: `${scan.url}_slices.png` })));
  const script = document.head.appendChild(html("script", { src: `${scan.url}_report.js` }));
  const [{ received: details }, picture] = await Promise.all([loaded(script), loaded(html("img", { src: `${scan.url}_slices.jpg` }))])
    .finally(() => script.remove());
  const length = (step) => details.pixel_mm ?? Math.hypot(...step.map((voxels, axis) => voxels * details.voxel_mm[axis]));
  for (const stack of details.stacks) {
    Object.assign(stack, { left: 0, extent: [length(stack.right) * stack.size[0], length(stack.down) * stack.size[1]] });
  }
  return { ...details, picture, labels: await inflated(details.labels) };
}

const KEPT_SCANS = 12;
const cache = new Map();

// Returns a promise of a scan's details and pictures, which resolves to null if it has none. The latest scans
// are cached.
function detailsOf(scan) {
  if (!cache.has(scan)) cache.set(scan, scan.labels ? fetchDetails(scan).catch(() => null) : Promise.resolve(null));
  if (cache.size > KEPT_SCANS) cache.delete(cache.keys().next().value);
  return cache.get(scan);
}

// The code below draws slices and their labels.

function overlay(details, stack, top, width, height, style) {
  const image = new ImageData(width, height);
  const places = (count, size) => Int32Array.from({ length: count + 2 }, (_, i) =>
    Math.min(Math.max(Math.floor(((i - 0.5) * size) / count), 0), size - 1));
  const columns = places(width, stack.size[0]);
  const rows = places(height, stack.size[1]).map((row) => (top + row) * details.size[0]);
  const at = (x, y) => details.labels[rows[y + 1] + columns[x + 1]];
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const label = at(x, y);
      if (!label) continue;
      // Each boundary gets one line, in the colour of its higher label, so that thin tissues stay visible.
      if (style === "outlines" && Math.min(at(x - 1, y), at(x + 1, y), at(x, y - 1), at(x, y + 1)) >= label) continue;
      image.data.set(details.palette?.[label] ?? colourOf(label), 4 * (y * width + x));
      image.data[4 * (y * width + x) + 3] = style === "fills" ? 255 * FILL_OPACITY : 255;
    }
  }
  const canvas = html("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function drawSlice(canvas, details, stack, index, style) {
  const [{ width, height }, [columns, rows]] = [canvas, stack.size];
  const top = stack.top + index * rows;
  const context = canvas.getContext("2d");
  context.globalAlpha = 1;
  context.clearRect(0, 0, width, height);
  if (details.picture) context.drawImage(details.picture, stack.left, top, columns, rows, 0, 0, width, height);
  if (style === "none") return;
  if (details.labels) return context.drawImage(overlay(details, stack, top, width, height, style), 0, 0);
  context.globalAlpha = FILL_OPACITY;
  context.drawImage(details.picture, stack.left, details.picture.height / 2, columns, rows, 0, 0, width, height);
}

// Returns one canvas for each stack of slices. All have the same scale, chosen so that they fit side by side.
function canvasesFor(stacks, width, height) {
  const scale = Math.min(width / stacks.reduce((sum, { extent }) => sum + extent[0], 0),
    height / Math.max(...stacks.map(({ extent }) => extent[1])));
  return stacks.map(({ extent }) => html("canvas", { width: Math.ceil(scale * extent[0]), height: Math.ceil(scale * extent[1]) }));
}

const middleOf = (stack) => stack.size[2] >> 1;

// Returns a figure whose slider and wheel choose one of `count` slices, which `draw(index)` then draws. Its
// `move(steps)` goes that many slices further.
function scrollingFigure(canvas, caption, count, first, draw) {
  const slider = html("input", { type: "range", max: count - 1, value: first, tabindex: -1, "aria-label": caption });
  const move = (steps) => {
    slider.stepUp(steps);
    draw(slider.valueAsNumber);
  };
  slider.oninput = () => move(0);
  canvas.onwheel = (event) => {
    event.preventDefault();
    move(-Math.sign(event.deltaY));
  };
  move(0);
  return Object.assign(figure(caption, canvas, slider), { move });
}

// Returns a figure for each stack of slices. `currentStyle()` must return the style in which labels are drawn.
function sliceFigures(details, width, height, currentStyle) {
  return canvasesFor(details.stacks, width, height).map((canvas, i) => {
    const stack = details.stacks[i];
    return scrollingFigure(canvas, stack.caption, stack.size[2], middleOf(stack),
      (index) => drawSlice(canvas, details, stack, index, currentStyle()));
  });
}

// Returns the same slices with a brain's structures in place of its tissues, and their legend. The two sides
// of a structure share a colour, and the CSF around the brain is left clear.
async function structureFigures(details, width, height, currentStyle) {
  if (!details.structures) return [];
  const names = details.structures.names.filter(([, name]) => name !== "CSF");
  const palette = Object.fromEntries(names.map(([label, , hex]) => [label, [1, 3, 5].map((at) => parseInt(hex.substr(at, 2), 16))]));
  const labels = (await inflated(details.structures.labels)).map((label) => (label in palette ? label : 0));
  const legend = names.filter(([, name]) => !name.startsWith("Right-")).map(([, name, hex]) => [name.replace("Left-", ""), hex]);
  return [...sliceFigures({ ...details, labels, palette }, width, height, currentStyle), html("p", {}, ...swatches(legend))];
}

// Returns the same slices with the outlines of the template's grey and white matter, as the registration lays
// them on the scan.
async function templateFigures(details, width, height, currentStyle) {
  if (!details.template) return [];
  const labels = (await inflated(details.template)).map((label) => (label > 1 ? label : 0));
  const style = () => (currentStyle() === "none" ? "none" : "outlines");
  const legend = [["the template's grey matter", `rgb(${colourOf(2)})`], ["its white matter", `rgb(${colourOf(3)})`]];
  return [...sliceFigures({ ...details, labels }, width, height, style), html("p", {}, ...swatches(legend))];
}

function legendOf(details) {
  const colours = details.colours ? Object.entries(details.colours)
    : Object.entries(details.tissues).map(([name, { label }]) => [name, `rgb(${colourOf(label)})`]);
  if (details.teeth?.some(({ measures }) => measures.cracks)) colours.push(["cracks", `rgb(${colourOf(CRACKS)})`]);
  return swatches(colours);
}

function swatches(colours) {
  return colours.flatMap(([name, colour]) => {
    const swatch = html("i");
    swatch.style.backgroundColor = colour;
    return [swatch, name];
  });
}

// The code below draws the histogram and the tables of measures.

function histogramFigure(details) {
  const { low, step, counts } = details.histogram;
  const [width, top, bottom] = [480, 32, 170];
  const names = ["dark", "middle", "bright"];
  const levels = Object.entries(details.estimated?.levels ?? {}).filter(([, value]) => value !== null);
  const ends = [low, low + step * counts.length, ...levels.map(([, value]) => value)];
  const [least, most] = [Math.min(...ends), Math.max(...ends)];
  const x = (value) => 40 + ((width - 80) * (value - least)) / (most - least);
  const y = (count) => bottom - (bottom - top) * Math.sqrt(count / Math.max(...counts, 1));
  const label = (value, height, text) => svg("text", { x: x(value), y: height, "text-anchor": "middle" }, text);
  const outline = counts.map((count, i) => `V${y(count)}H${x(low + step * (i + 1))}`).join("");
  return figure("The scan's values, a brain's without their bias, and the tissue levels. Heights are square roots.",
    svg("svg", { id: "histogram", width, height: bottom + 32 },
      svg("path", { d: `M${x(low)},${bottom}${outline}V${bottom}Z`, fill: "#a9b2bf" }),
      ...levels.flatMap(([name, value], i) => [
        svg("path", { class: "level", d: `M${x(value)},${top - 14 * (i % 2)}V${bottom + 3}`, stroke: "#1c2026" }),
        label(value, top - 4 - 14 * (i % 2), names[name] ?? name),
        label(value, bottom + 15 + 14 * (i % 2), shown(value)),
      ])));
}

// Returns two side-by-side tables of a scan's measures. If the scan has several teeth, each tooth gets a
// column.
function numberTables(row, teeth) {
  const ofTooth = ({ tissues, measures }, i) => ({
    tooth: i + 1,
    ...Object.fromEntries(Object.entries(tissues).map(([name, tissue]) => [`${name}_mm3`, tissue.volume_mm3])),
    ...measures,
  });
  const sets = teeth?.length > 1 ? teeth.map(ofTooth) : [row];
  const lines = Object.keys(sets[0])
    .filter((key) => key !== "outliers" && sets.some((set) => typeof set[key] === "number"))
    .map((key) => html("tr", {}, html("th", {}, heading(key)), ...sets.map((set) => html("td", {}, shown(set[key])))));
  const half = Math.ceil(lines.length / 2);
  return [lines.slice(0, half), lines.slice(half)].map((part) => html("table", {}, ...part));
}

