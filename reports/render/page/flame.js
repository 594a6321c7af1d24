// The flame graph. Only frames that are wide enough to see become elements.

const ROW_PIXELS = 22;
const NARROWEST = 0.002;
const callFrames = calls.frames.map(frameFrom);
const callers = calls.callers.map((caller) => caller - 1);
const flame = { root: null, zoomed: null, chosen: null, boxes: new Map() };

// The resource of each call. Callers come before those that they call.
const resourceOf = [];
callers.forEach((caller, call) => resourceOf.push(caller < 0 ? calls.frameOf[call] : resourceOf[caller]));

function eachAmount(measure, visit) {
  const { amounts } = calls;
  const column = 1 + report.measures.indexOf(measure);
  for (let row = 0; row < amounts.length; row += 1 + report.measures.length) {
    if (amounts[row + column]) visit(amounts[row], amounts[row + column]);
  }
}

// Frames that read alike are one, which joins the branches that differed only in hidden frames.
function buildTree(measure, resource, withPlumbing) {
  const { frameOf } = calls;
  const newNode = (frame, parent) => ({ frame, parent, depth: parent ? parent.depth + 1 : 0, total: 0, children: new Map() });
  const root = newNode({ label: report.resources[resource].title, kind: PLUMBING, name: "", where: "" }, null);
  const nodes = new Map();
  function nodeOf(call) {
    if (callers[call] < 0) return root;
    if (nodes.has(call)) return nodes.get(call);
    const frame = callFrames[frameOf[call]];
    let node = nodeOf(callers[call]);
    if (withPlumbing || frame.kind !== PLUMBING) {
      const key = `${frame.label}\n${frame.where}`;
      if (!node.children.has(key)) node.children.set(key, newNode(frame, node));
      node = node.children.get(key);
    }
    nodes.set(call, node);
    return node;
  }
  eachAmount(measure, (call, amount) => {
    if (resourceOf[call] !== resource) return;
    for (let node = nodeOf(call); node; node = node.parent) node.total += amount;
  });
  return root;
}

const childrenOf = (node) => (node.sorted ??= [...node.children.values()].sort((one, other) => other.total - one.total));

function share(total) {
  const amount = report.resources[+byId("resource").value].inBytes ? bytes(total) : number(total);
  return `${amount}, ${((100 * total) / flame.root.total).toFixed(1)}%`;
}

function matcher() {
  const wanted = byId("search").value.trim().toLowerCase();
  return ({ frame }) => wanted && (frame.text ??= `${frame.label}\n${frame.name}\n${frame.where}`.toLowerCase()).includes(wanted);
}

function chooseFrame(node) {
  flame.boxes.get(flame.chosen)?.classList.remove("chosen");
  flame.chosen = node;
  flame.boxes.get(node)?.classList.add("chosen");
  byId("frame-detail").textContent = plain(`${node.frame.label}: ${share(node.total)}\n${node.frame.where}`);
}

function drawFlame() {
  const matches = matcher();
  let rows = 0;
  flame.boxes.clear();
  function place(node, left, width) {
    const { kind, python, label } = node.frame;
    const look = kind === USERS ? "users" : kind === PLUMBING ? "plumbing" : python ? "python" : "native";
    const box = element("div", { class: matches(node) ? "match" : look }, width > 0.02 && label);
    Object.assign(box.style, { left: `${100 * left}%`, width: `${100 * width}%`, top: `${node.depth * ROW_PIXELS}px` });
    box.addEventListener("click", () => zoomTo(node));
    box.addEventListener("pointermove", () => chooseFrame(node));
    flame.boxes.set(node, box);
    rows = Math.max(rows, node.depth + 1);
  }
  function placeBranch(node, left) {
    place(node, left, node.total / flame.zoomed.total);
    for (const child of childrenOf(node)) {
      if (child.total / flame.zoomed.total < NARROWEST) break;
      placeBranch(child, left);
      left += child.total / flame.zoomed.total;
    }
  }
  for (let node = flame.zoomed.parent; node; node = node.parent) place(node, 0, 1);
  placeBranch(flame.zoomed, 0);
  byId("frames").replaceChildren(...flame.boxes.values());
  byId("frames").style.height = `${rows * ROW_PIXELS}px`;
  chooseFrame(flame.chosen);
}

function zoomTo(node) {
  flame.zoomed = flame.chosen = node;
  drawFlame();
}

// The outermost matches, so that nothing is counted twice.
function searchFlame() {
  const matches = matcher();
  const found = [];
  const visit = (node) => (matches(node) ? found.push(node) : node.children.forEach(visit));
  const searching = byId("search").value.trim();
  if (searching) visit(flame.root);
  const total = found.reduce((sum, node) => sum + node.total, 0);
  byId("matched").textContent = !searching ? "" : found.length ? `Matched: ${share(total)}` : "No match";
  return found.sort((one, other) => other.total - one.total);
}

function moveInFlame(event) {
  const node = flame.chosen;
  const siblings = node.parent ? childrenOf(node.parent) : [node];
  const beside = (step) => siblings[siblings.indexOf(node) + step];
  const moves = { ArrowUp: node.parent, ArrowDown: childrenOf(node)[0], ArrowLeft: beside(-1), ArrowRight: beside(1) };
  if (event.key === "Enter" || event.key === "Escape") zoomTo(event.key === "Enter" ? node : flame.root);
  else if (!(event.key in moves)) return;
  else if (flame.boxes.has(moves[event.key])) chooseFrame(moves[event.key]);
  else if (moves[event.key]) zoomTo(moves[event.key]);
  event.preventDefault();
  flame.boxes.get(flame.chosen).scrollIntoView({ block: "nearest" });
}

function rebuildFlame() {
  flame.root = buildTree(byId("measure").value, +byId("resource").value, byId("plumbing").checked);
  zoomTo(flame.root);
  searchFlame();
}

function resourcesWith(measure) {
  const found = new Set();
  eachAmount(measure, (call) => found.add(resourceOf[call]));
  return [...found].sort((one, other) => one - other);
}

function changeMeasure() {
  const menu = byId("resource");
  const before = menu.value || report.resources.findIndex(({ name }) => name === report.findings[0]?.resource);
  const choices = resourcesWith(byId("measure").value);
  menu.replaceChildren(...choices.map((resource) => element("option", { value: resource }, report.resources[resource].title)));
  menu.value = choices.includes(+before) ? before : choices[0];
  rebuildFlame();
}

function showFlame() {
  const menu = byId("measure");
  for (const option of [...menu.options]) {
    if (!resourcesWith(option.value).length) option.remove();
  }
  byId("flame").hidden = !menu.options.length;
  if (!menu.options.length) return;
  menu.addEventListener("change", changeMeasure);
  byId("resource").addEventListener("change", rebuildFlame);
  byId("plumbing").addEventListener("change", rebuildFlame);
  byId("frames").addEventListener("keydown", moveInFlame);
  byId("search").addEventListener("input", () => (searchFlame(), drawFlame()));
  byId("search").addEventListener("keydown", (event) => {
    const [largest] = event.key === "Enter" ? searchFlame() : [];
    if (!largest) return;
    zoomTo(largest);
    byId("frames").focus();
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  changeMeasure();
}
