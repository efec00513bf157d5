// Handing pictures to the reader as files.
const PRINT_PIXELS = 3000; // across: 25 cm at 300 dots an inch
const DOTS_PER_METRE = 11811;

// "cell.pairs.gz" and "Position (Mb)" give "cell-position.png".
function fileName(parts, suffix) {
  const stem = (part) => part.replace(/(\.(pairs|txt|tsv|csv|con|ncc|m?cool|hic|gz))+$| \(.*?\)/gi, "");
  const words = parts.map((part) => stem(part).replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 60));
  return `${words.join("-").replace(/-+/g, "-").replace(/^-|-$/g, "")}.${suffix}`;
}

function download(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function savePng(canvas, parts) {
  const png = await new Promise((resolve) => canvas.toBlob(resolve));
  const header = 33; // bytes of the signature and IHDR
  download(new Blob([png.slice(0, header), densityChunk(), png.slice(header)], { type: png.type }), fileName(parts, "png"));
}

// PNG's pHYs chunk, without which a layout program assumes a screen's coarse pixels.
function densityChunk() {
  const bytes = new Uint8Array(21);
  const chunk = new DataView(bytes.buffer);
  chunk.setUint32(0, 9);
  bytes.set(new TextEncoder().encode("pHYs"), 4);
  for (const at of [8, 12]) chunk.setUint32(at, DOTS_PER_METRE);
  bytes[16] = 1;
  let check = ~0;
  for (const byte of bytes.subarray(4, 17)) {
    check ^= byte;
    for (let bit = 0; bit < 8; bit++) check = (check >>> 1) ^ (check & 1 ? 0xedb88320 : 0);
  }
  chunk.setUint32(17, ~check >>> 0);
  return bytes;
}

function saveSvg(svg, parts) {
  download(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }), fileName(parts, "svg"));
}
