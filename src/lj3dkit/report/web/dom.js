// Elements and numbers as text. Users' text reaches a page only through `add` and `textContent`, so it stays text.
const byId = (id) => document.getElementById(id);
const DATA = JSON.parse(byId("data").textContent);
const SVG = "http://www.w3.org/2000/svg";
const FONT = "system-ui, sans-serif";
const [INK, FAINT, RULE] = ["#1f2328", "#57606a", "#d0d7de"];

// A new last child. Attributes that are functions become its listeners.
function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.textContent = text;
  return parent.appendChild(element);
}

function emptied(id) {
  byId(id).replaceChildren();
  return byId(id);
}

const swatch = (parent, colour) => add(parent, "span", { class: "swatch", style: `background:${colour}` });
const whole = (number) => Math.round(number).toLocaleString("en");
const counted = (number, noun, plural = `${noun}s`) => `${whole(number)} ${number === 1 ? noun : plural}`;
const short = (number, digits = 3) => (number + 0).toLocaleString("en", { maximumSignificantDigits: digits });
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const rgbOf = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

const RULER = document.createElement("canvas").getContext("2d");
const textWidth = (text, font = `12px ${FONT}`) => Object.assign(RULER, { font }).measureText(text).width;

// The largest of 1, 2, 5, 10, 20... that is no more than `most`.
function roundBelow(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return power * ([5, 2].find((factor) => factor * power <= most) ?? 1);
}

// Calls `draw` once before the next frame, however often it is asked for.
function perFrame(draw) {
  let isAsked = false;
  return () => {
    if (isAsked) return;
    isAsked = true;
    requestAnimationFrame(() => {
      isAsked = false;
      draw();
    });
  };
}

// Where a pointer is within an element, in CSS pixels.
function within(element, { clientX, clientY }) {
  const { left, top } = element.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

// A canvas's pen, cleared, that draws in CSS pixels at `density` device pixels each.
function penOf(canvas, width, height, density) {
  [canvas.width, canvas.height] = [Math.round(width * density), Math.round(height * density)];
  const pen = canvas.getContext("2d");
  pen.scale(density, density);
  return Object.assign(pen, { font: `12px ${FONT}`, textBaseline: "middle", lineJoin: "round" });
}
