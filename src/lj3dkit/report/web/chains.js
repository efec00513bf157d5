// Buttons that choose the chromosomes to show. They are also the key to the chromosomes' colours.
function toggleChains(own) {
  const chains = new Set(state.chains);
  const wasOn = own.every((chain) => chains.has(chain));
  for (const chain of own) chains[wasOn ? "delete" : "add"](chain);
  choose({ chains: chains.size === CHAINS.length ? new Set() : chains });
}

function addChainButtons() {
  byId("chains").hidden = CHAINS.length < 2;
  const [holder, { palette }] = [byId("chains"), COLOURINGS.get("chromosome")];
  const copies = new Map(CHAINS.map(({ chromosome }) => [chromosome, []]));
  CHAINS.forEach(({ chromosome }, chain) => copies.get(chromosome).push(chain));
  const buttons = [];
  const addChip = (parent, own, text, label) => {
    const button = add(parent, "button", { title: label, "aria-label": label, click: () => toggleChains(own) });
    if (own.length === 1) swatch(button, palette[own[0]]);
    button.append(text);
    buttons.push([button, own]);
  };
  const all = add(add(holder, "span", { class: "chip" }), "button", { click: () => choose({ chains: new Set() }) }, "All");
  for (const [chromosome, own] of copies) {
    const chip = add(holder, "span", { class: "chip" });
    const name = own.length > 1 ? chromosome : CHAINS[own[0]].name;
    addChip(chip, own, name.replace(/^chr(?=.)/, ""), name);
    if (own.length > 1) own.forEach((chain, copy) => addChip(chip, [chain], "ab"[copy], CHAINS[chain].name));
  }
  follow("chains", () => {
    all.setAttribute("aria-pressed", !state.chains.size);
    for (const [button, own] of buttons) button.setAttribute("aria-pressed", own.every((chain) => state.chains.has(chain)));
    byId("within").hidden = !state.chains.size;
  });
  follow("colouring", () => holder.classList.toggle("plain", state.colouring.name !== "chromosome"));
}
