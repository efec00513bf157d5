// A picture for print: what is on screen, with its key below it.
const KEY_ROW = 17;

// `entries` are { width, rows, draw(pen, left, middle) }. They flow below the `size` that `paint(pen, density)` fills.
function pictureWithKey([width, height], paint, entries) {
  const [canvas, margin] = [document.createElement("canvas"), 14];
  const places = flowed(entries.map((entry) => entry.width), width - 2 * margin);
  const rows = places.length ? places.at(-1)[1] + 1 : 0;
  const density = PRINT_PIXELS / Math.max(width, height);
  const pen = penOf(canvas, width, height + KEY_ROW * rows + margin, density);
  Object.assign(pen, { fillStyle: "white" }).fillRect(0, 0, canvas.width, canvas.height);
  paint(pen, density);
  entries.forEach((entry, n) => {
    Object.assign(pen, { font: `12px ${FONT}`, textAlign: "left", fillStyle: INK });
    entry.draw(pen, margin + places[n][0], height + 4 + KEY_ROW * (places[n][1] + 0.5), width - 2 * margin);
  });
  return canvas;
}

// A paragraph, as whole rows.
function textEntries(text, width, font = `12px ${FONT}`, fillStyle = INK) {
  const words = text.split(" ");
  const rows = [];
  flowed(words.map((word) => textWidth(`${word} `, font)), width - 28).forEach(([, row], n) => (rows[row] ??= []).push(words[n]));
  return rows.map((row) => ({
    width: Infinity,
    draw: (pen, left, middle, room) => Object.assign(pen, { font, fillStyle }).fillText(row.join(" "), left, middle, room),
  }));
}

// In columns of one width.
function swatchEntries(swatches) {
  const width = 24 + Math.max(...swatches.map(([, text]) => textWidth(text)));
  return swatches.map(([colour, text]) => ({
    width,
    draw(pen, left, middle, room) {
      pen.fillText(text, left + 15, middle, room - 15);
      Object.assign(pen, { fillStyle: colour }).fillRect(left, middle - 6, 11, 11);
    },
  }));
}

function rampEntries(colours, ticks) {
  const length = 240;
  const bar = (pen, left, middle) => {
    const fillStyle = pen.createLinearGradient(left, 0, left + length, 0);
    colours.forEach((colour, n) => fillStyle.addColorStop(n / (colours.length - 1), colour));
    Object.assign(pen, { fillStyle }).fillRect(left, middle - 5, length, 12);
  };
  const labels = (pen, left, middle) => {
    ticks.forEach((text, n) => Object.assign(pen, { textAlign: ["left", "center", "right"][n] }).fillText(text, left + (n * length) / 2, middle));
  };
  return [bar, labels].map((draw) => ({ width: Infinity, draw }));
}

// A picture travels without its page, so it says whose it is and how far to trust it.
const captionStart = () => `${DATA.title}: ${DATA.verdict}${DATA.isConsensus ? " consensus of many cells" : ""}.`;
const markSwatches = () => state.marks.map(({ colour, label }) => [colour, label]);

function saveView(view) {
  const [{ colouring }, [width]] = [state, view.camera.size];
  const paragraph = (text, ...look) => textEntries(text, width, ...look);
  const swatches = colourSwatches();
  const notices = [...noticesOf(view), ...(swatches.length > MOST_SWATCHES ? [`The key lists the first ${MOST_SWATCHES} chains.`] : [])];
  if (state.marks.length && state.fades) notices.push("Colours are paler than in the key, to set off the marks.");
  const entries = [
    ...paragraph(colouring.label, `600 12px ${FONT}`),
    ...(colouring.rampLength ? rampEntries(rampOf(colouring), colouring.ticks) : []),
    ...swatchEntries(swatches.slice(0, MOST_SWATCHES)),
    ...(state.marks.length ? [...paragraph("Marked", `600 12px ${FONT}`), ...swatchEntries(markSwatches())] : []),
    ...paragraph([captionStart(), `Scale: ${DATA.unitMeaning}.`, ...notices].join(" "), `11px ${FONT}`, FAINT),
  ];
  const chains = state.chains.size <= 3 ? [...state.chains].map((chain) => CHAINS[chain].name) : [];
  const model = state.model.number === DATA.selected ? [] : [`model ${state.model.number}`];
  const picture = pictureWithKey(view.camera.size, (pen, density) => view.paint(pen, density), entries);
  return savePng(picture, [DATA.title, ...chains, ...model, colouring.label.toLowerCase()]);
}
