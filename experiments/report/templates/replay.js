(() => {
  const part = (selector) => document.querySelector(`.replay ${selector}`);
  const { frames, captions, colours, round_cells, marks } = JSON.parse(part("script").textContent);
  // Discs lie on a board of the game's colour, where an empty place is a hollow.
  const board = (round_cells && colours["."]) || "#182033";
  const empty = round_cells ? "rgba(0, 0, 0, 0.28)" : "#242e45";
  const [canvas, slider, play, speed] = ["canvas", "input", ".play", "select"].map(part);
  const last = frames.length - 1;
  const rows = frames[0].length;
  const columns = [...frames[0][0]].length;
  const cell = Math.max(8, Math.floor(Math.min(round_cells ? 44 : 30, 420 / rows, 420 / columns)));
  const border = 6;
  const [width, height] = [columns * cell + 2 * border, rows * cell + 2 * border];
  const pen = canvas.getContext("2d");
  let position = 0;
  let timer = null;

  function drawCell(character, x, y) {
    const gap = round_cells ? cell / 12 : 1;
    const size = cell - 2 * gap;
    pen.fillStyle = (character !== "." && colours[character]) || empty;
    pen.beginPath();
    pen.roundRect(border + x * cell + gap, border + y * cell + gap, size, size, round_cells ? size : 2);
    pen.fill();
  }

  function drawMark([y, x]) {
    pen.strokeStyle = "#1e9bff";
    pen.lineWidth = cell / 9;
    pen.beginPath();
    pen.arc(border + (x + 0.5) * cell, border + (y + 0.5) * cell, cell / 5, 0, 2 * Math.PI);
    pen.stroke();
  }

  function show(wanted) {
    position = Math.max(0, Math.min(last, wanted));
    pen.fillStyle = board;
    pen.fillRect(0, 0, width, height);
    frames[position].forEach((row, y) => [...row].forEach((character, x) => drawCell(character, x, y)));
    if (marks[position]) drawMark(marks[position]);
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

  canvas.style.width = `${width}px`;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  pen.scale(devicePixelRatio, devicePixelRatio);
  // A game starts on an empty board, which would make a dull picture to leave at rest.
  show(last);
})();
