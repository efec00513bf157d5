// From typed loci and BED files to beads. Positions count from 0, and an interval leaves out its end.
class LocusError extends Error {}

const CHAINS_BY_NAME = new Map();
CHAINS.forEach((chain) => {
  for (const key of new Set([chain.key, chain.chromosomeKey])) CHAINS_BY_NAME.set(key, [...(CHAINS_BY_NAME.get(key) ?? []), chain]);
});

// The chain of that name, or every copy of that chromosome.
function chainsNamed(name) {
  const key = name.toLowerCase().replace(/^chr/, "").replace(/\(pat\)$/, "a").replace(/\(mat\)$/, "b");
  return CHAINS_BY_NAME.get(key) ?? CHAINS.filter((chain) => chain.name === name || chain.chromosome === name);
}

// The first bead of a chain for which `isPast` holds, as it does for all later ones.
function firstPast({ first, last }, isPast) {
  for (let beyond = last + 1; first < beyond; ) {
    const middle = (first + beyond) >> 1;
    if (isPast(middle)) beyond = middle;
    else first = middle + 1;
  }
  return first;
}

// A place's first and last rank among ascending beads, or nothing if it has none of them.
function ranksAmong(beads, { first, last }) {
  const all = { first: 0, last: beads.length - 1 };
  const ranks = [firstPast(all, (rank) => beads[rank] >= first), firstPast(all, (rank) => beads[rank] > last) - 1];
  return ranks[0] <= ranks[1] ? ranks : null;
}

// On each of the chains, the beads that overlap an interval.
function placesIn(chains, start, end, name) {
  const placeOn = (chain) => ({
    name,
    first: firstPast(chain, (bead) => BEADS.end[bead] > start),
    last: firstPast(chain, (bead) => BEADS.start[bead] >= Math.max(end, start + 1)) - 1,
  });
  return chains.map(placeOn).filter(({ first, last }) => first <= last);
}

const POSITION = String.raw`(\d{1,3}(?:,\d{3})+|\d+\.?\d*(?:e\+?\d+)?|\.\d+)\s*([kmg]?)(?:bp?)?`;
const STRETCH = String.raw`${POSITION}(?:(?:\s*(?:-|–|\.\.)\s*|\s+)${POSITION})?`;
const LOCUS = new RegExp(String.raw`^(.+?)(?:\s*:\s*|\s+)${STRETCH}$`, "i");
const IS_ONE_CHROMOSOME = CHAINS.every(({ chromosome }) => chromosome === CHAINS[0].chromosome);

// chr1, chr1:10Mb, chr1:10-12Mb, chr1:10,000,000-12,000,000 or "chr1 10000000 12000000". One chromosome needs no name.
function findLocus(text) {
  if (chainsNamed(text).length) return placesIn(chainsNamed(text), 0, Infinity);
  const isBare = IS_ONE_CHROMOSOME && new RegExp(`^${STRETCH}$`, "i").test(text);
  const [, name, from, fromUnit, to, toUnit] = LOCUS.exec(isBare ? `${CHAINS[0].chromosome}:${text}` : text) ?? [];
  if (!name) throw new LocusError(`“${text}” is not a chromosome, a locus such as ${exampleLocus()}, or a name in a loaded BED file.`);
  const chains = chainsNamed(name);
  if (!chains.length) throw new LocusError(`This model has no chromosome “${name}”.`);
  const bases = (number, unit) => Math.round(number.replaceAll(",", "") * 1000 ** ("kmg".indexOf(unit.toLowerCase() || "-") + 1));
  const end = to ? bases(to, toUnit) : bases(from, fromUnit) + 1;
  const sharesUnit = to && !fromUnit && bases(from, toUnit) <= end;
  const start = bases(from, sharesUnit ? toUnit : fromUnit);
  if (end < start) throw new LocusError(`“${text}” ends before it starts.`);
  const places = placesIn(chains, start, end);
  if (!places.length) throw new LocusError(`No bead lies there: the model covers ${locusOf(chains[0].first, chains[0].last)}.`);
  return places;
}

function exampleLocus() {
  const { chromosome, first, last } = CHAINS[0];
  const [from, to] = [0.4, 0.5].map((share) => +(BEADS.start[Math.round(first + share * (last - first))] / 1e6).toPrecision(3));
  return `${IS_ONE_CHROMOSOME ? "" : `${chromosome}:`}${from}${to > from ? `-${to}` : ""}Mb`;
}

const BED_TITLES = [/^chr(om(osome)?)?$/, /^((chrom)?start|pos(ition)?)$/, /^((chrom)?end|stop)$/, /^((gene)?name|symbol|gene)$/];

// The columns of chromosome, start, end and name, if these fields are their titles.
function titledColumns(fields) {
  const plain = fields.map((field) => field.toLowerCase().replace(/[([].*|[\W_]/g, ""));
  const columns = BED_TITLES.map((title) => plain.findIndex((each) => title.test(each)));
  if (columns[3] < 0) columns[3] = [0, 1, 2, 3].find((column) => !columns.includes(column));
  return columns.includes(-1) ? null : columns;
}

// Rows of [chromosome, start, end, name]. Titles and headers may stand above the first.
function bedRows(text) {
  const rows = [];
  let columns = [0, 1, 2, 3];
  text.split(/\r\n?|\n/).forEach((line, index) => {
    if (/^[\s,;"]*(track\b|browser\b|$)/i.test(line)) return;
    const separator = ["\t", ";", ","].find((each) => line.split(each).length > 2) ?? /\s+/;
    const fields = (separator === "\t" ? line : line.trim()).split(separator).map((field) => field.trim().replace(/^"(.*)"$/, "$1"));
    if (!rows.length) columns = titledColumns(fields) ?? columns;
    if (/^[\s"]*#/.test(line)) return;
    const [chromosome, start, end, name] = columns.map((column) => fields[column]);
    const [from, to] = [start, end].map((field) => (field ? Number(field.replace(/,(?=\d{3}(,|$))/g, "")) : NaN));
    if (Number.isInteger(from) && Number.isInteger(to) && 0 <= from && from <= to) rows.push([chromosome, from, to, name ?? ""]);
    else if (rows.length || from > to || chainsNamed(chromosome ?? "").length) throw new LocusError(`line ${index + 1} is not a chromosome, a start and a later end, in plain digits.`);
  });
  if (!rows.length) throw new LocusError("it holds no rows of chromosome, start, end and name.");
  return rows;
}
