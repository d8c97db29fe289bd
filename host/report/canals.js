// Shows a tooth's canals as a 3D figure that the reader can turn, and as a table of their measures.

const bytesOf = (text) => Int8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const lineColour = (index) => `rgb(${COLOURS[[0, 1, 3, 4, 6][index % 5]]})`;

function modelFigure(model, names) {
  const side = 420;
  const canvas = html("canvas", { class: "model", width: side, height: side });
  const context = canvas.getContext("2d");
  const clouds = [[bytesOf(model.surface), "rgba(255, 255, 255, 0.45)"], [bytesOf(model.walls), "rgba(213, 94, 0, 0.6)"]];
  let [turn, tilt] = [0, 0];
  function project(points, i) {
    const depth = points[i] * Math.sin(turn) + points[i + 1] * Math.cos(turn);
    const right = points[i] * Math.cos(turn) - points[i + 1] * Math.sin(turn);
    return [right, -points[i + 2] * Math.cos(tilt) - depth * Math.sin(tilt)].map((value) => side * (0.5 + value / 280));
  }
  function draw() {
    context.clearRect(0, 0, side, side);
    for (const [points, colour] of clouds) {
      context.fillStyle = colour;
      for (let i = 0; i < points.length; i += 3) context.fillRect(...project(points, i), 1.5, 1.5);
    }
    model.lines.forEach((points, index) => {
      context.strokeStyle = context.fillStyle = names[index] ? lineColour(index) : "white";
      context.lineWidth = names[index] ? 2.5 : 1;
      context.beginPath();
      for (let i = 0; i < points.length; i += 3) context.lineTo(...project(points, i));
      context.stroke();
      context.font = "13px sans-serif";
      const [x, y] = project(points, 3 * Math.floor(points.length / 6));
      context.fillText(names[index] ?? "", x + 6, y);
    });
  }
  canvas.onpointermove = (event) => {
    if (!event.buttons) return;
    turn += event.movementX / 100;
    tilt = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, tilt + event.movementY / 100));
    draw();
  };
  draw();
  return figure("The canals' centre lines, by root and canal; accessory ones are white. Drag to turn.", canvas);
}

function canalFigures({ models, teeth }) {
  return (models ?? []).flatMap((model, index) => {
    const columns = (teeth[index].roots ?? []).flatMap((root, r) => root.canals.map((canal, c) => ({
      canal: `${r + 1}.${c + 1}`, configuration: root.configuration, vertucci: root.vertucci, ...canal,
      isthmuses: root.isthmuses.filter(({ canals }) => canals.includes(c + 1)).length,
      accessory_canals: root.accessory_canals.filter((side) => side.canal === c + 1).length,
    })));
    const isShown = (key) => !/_[xyz]_mm$/.test(key) && columns.some((column) => typeof column[key] !== "object");
    const lines = Object.keys(columns[0] ?? {}).filter(isShown).map((key) =>
      html("tr", {}, html("th", {}, heading(key)), ...columns.map((column) => html("td", {}, shown(column[key])))));
    return [modelFigure(model, columns.map(({ canal }) => canal)), html("table", { class: "canals" }, ...lines)];
  });
}

