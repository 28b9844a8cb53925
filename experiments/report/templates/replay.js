// Draws boards, and plays any game's `Replay`. A board is a list of rows, with a character a cell.

export const BORDER = 6;

// Each of the `outlines` has `cells` as [x, y], a `colour`, and perhaps a `fill` and an `inset`.
export function drawBoard(canvas, rows, { cell, colours, round_cells, mark, outlines = [] }) {
  const [width, height] = [[...rows[0]].length, rows.length].map((count) => count * cell + 2 * BORDER);
  canvas.style.width = `${width}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);

  // Discs lie on a board of the game's colour, where an empty place is a hollow.
  pen.fillStyle = (round_cells && colours["."]) || "#182033";
  pen.fillRect(0, 0, width, height);
  pen.translate(BORDER, BORDER);
  const empty = round_cells ? "rgba(0, 0, 0, 0.28)" : "#242e45";
  const gap = round_cells ? cell / 12 : Math.min(1, cell / 12);
  const size = cell - 2 * gap;

  function fillCell(x, y, colour) {
    pen.fillStyle = colour;
    pen.beginPath();
    pen.roundRect(x * cell + gap, y * cell + gap, size, size, round_cells ? size : 2 * gap);
    pen.fill();
  }

  rows.forEach((row, y) => {
    [...row].forEach((character, x) => fillCell(x, y, (character !== "." && colours[character]) || empty));
  });
  for (const { cells, fill } of outlines) {
    if (fill) cells.forEach(([x, y]) => fillCell(x, y, fill));
  }
  outlines.forEach((outline) => drawOutline(pen, cell, outline));
  if (mark) drawMark(pen, cell, mark);
}

// The edge is stroked on its inside alone, so that a wider outline shows around a narrower one.
function drawOutline(pen, cell, { cells, colour, inset = 3 }) {
  const isInside = (x, y) => cells.some((other) => other[0] === x && other[1] === y);
  const [area, edge] = [new Path2D(), new Path2D()];
  for (const [x, y] of cells) {
    const [left, top] = [x * cell, y * cell];
    area.rect(left, top, cell, cell);
    if (!isInside(x, y - 1)) edge.rect(left, top, cell, 0);
    if (!isInside(x, y + 1)) edge.rect(left, top + cell, cell, 0);
    if (!isInside(x - 1, y)) edge.rect(left, top, 0, cell);
    if (!isInside(x + 1, y)) edge.rect(left + cell, top, 0, cell);
  }
  pen.save();
  pen.clip(area);
  Object.assign(pen, { strokeStyle: colour, lineWidth: 2 * inset, lineJoin: "round" });
  pen.stroke(edge);
  pen.restore();
}

function drawMark(pen, cell, [y, x]) {
  pen.strokeStyle = "#1e9bff";
  pen.lineWidth = cell / 9;
  pen.beginPath();
  pen.arc((x + 0.5) * cell, (y + 0.5) * cell, cell / 5, 0, 2 * Math.PI);
  pen.stroke();
}

// Brings replay.html to life, by default with the replay that it holds. Returns a way to seek.
export function startReplay(holder, replay = JSON.parse(holder.querySelector("script").textContent)) {
  const part = (selector) => holder.querySelector(selector);
  const { frames, captions, colours, round_cells, marks = [], outlines = [] } = replay;
  const [canvas, slider, play, speed] = ["canvas", "input", ".play", "select"].map(part);
  const last = frames.length - 1;
  const longerSide = Math.max(frames[0].length, [...frames[0][0]].length);
  const cell = Math.max(8, Math.floor(Math.min(round_cells ? 44 : 30, 420 / longerSide)));
  let position = 0;
  let timer = null;

  function show(wanted) {
    position = Math.max(0, Math.min(last, wanted));
    const extras = { mark: marks[position], outlines: outlines[position] };
    drawBoard(canvas, frames[position], { cell, colours, round_cells, ...extras });
    slider.value = position;
    part(".caption").textContent = captions[position] ?? "";
    part(".position").textContent = `${position + 1} of ${frames.length}`;
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    play.textContent = "Play";
  }

  function advance() {
    show(position < last ? position + 1 : 0);
    if (position === last) return pause();
    timer = setTimeout(advance, Number(speed.value));
    play.textContent = "Pause";
  }

  function jump(wanted) {
    pause();
    show(wanted);
  }

  play.onclick = () => (timer === null ? advance() : pause());
  part(".back").onclick = () => jump(position - 1);
  part(".step").onclick = () => jump(position + 1);
  slider.oninput = () => jump(Number(slider.value));
  slider.max = last;

  // A game starts on an empty board, which would make a dull picture to leave at rest.
  show(last);
  return jump;
}
