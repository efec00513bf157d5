// The box for typing a locus, and BED files of named loci.
const MOST_SUGGESTED = 2000;
const [namedPlaces, loadedFiles] = [new Map(), new Map()]; // by lower-case name

function tellFinder(text, isError = false) {
  Object.assign(byId("found"), { textContent: text, className: isError ? "error" : "aside" });
}

function find(text) {
  const key = text.toLowerCase();
  const named = namedPlaces.get(key);
  if (!named && loadedFiles.has(key)) return markLoci(loadedFiles.get(key));
  mark(`typed ${key}`, { label: named?.[0].name ?? text, places: named ?? findLocus(text) });
  tellFinder("");
  byId("locus").select();
}

function markLoci({ name, rows }) {
  const found = rows.map(([chromosome, start, end, own]) => placesIn(chainsNamed(chromosome), start, end, own === "." ? "" : own));
  const [places, missed] = [found.flat(), found.filter((each) => !each.length).length];
  if (!places.length) throw new LocusError(`none of its loci lies in this model, whose first chromosome is ${CHAINS[0].chromosome}.`);
  loadedFiles.set(name.toLowerCase(), { name, rows });
  const own = new Map();
  for (const place of places.filter((each) => each.name)) {
    const key = place.name.toLowerCase();
    if (!own.has(key)) own.set(key, []);
    own.get(key).push(place);
  }
  for (const [key, same] of own) namedPlaces.set(key, same);
  const list = emptied("names");
  for (const [first] of [...namedPlaces.values()].slice(0, MOST_SUGGESTED)) add(list, "option", { value: first.name });
  mark(`file ${name}`, { label: name, places });
  const lacking = missed ? `; ${whole(missed)} ${missed > 1 ? "lie" : "lies"} outside this model` : "";
  tellFinder(`${name}: ${counted(rows.length - missed, "locus", "loci")} marked${lacking}.${own.size ? " Type a name to find one." : ""}`);
}

async function loadBed(file) {
  const isPacked = /\.gz$/i.test(file.name);
  const text = await new Response(isPacked ? file.stream().pipeThrough(new DecompressionStream("gzip")) : file).text();
  markLoci({ name: file.name.replace(/(\.(bed|txt|tsv|csv))?(\.gz)?$/i, ""), rows: bedRows(text) });
}

async function telling(prefix, action) {
  try {
    await action();
  } catch (error) {
    tellFinder(prefix + (error instanceof LocusError ? error.message : "it could not be read."), true);
  }
}

function listenToFinder() {
  const [box, picker] = [byId("locus"), byId("bed")];
  const findTyped = () => box.value.trim() && telling("", () => find(box.value.trim()));
  box.placeholder = exampleLocus();
  box.addEventListener("keydown", ({ key }) => key === "Enter" && findTyped());
  byId("find").addEventListener("click", findTyped);
  byId("load-bed").addEventListener("click", () => picker.click());
  picker.addEventListener("change", async () => {
    for (const file of picker.files) await telling(`${file.name}: `, () => loadBed(file));
    picker.value = ""; // so that a mended file can be chosen again
  });
  if (DATA.loci) telling(`${DATA.loci.name}: `, () => markLoci(DATA.loci));
}
