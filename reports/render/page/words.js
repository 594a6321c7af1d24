// The files of this folder are joined into one module, in the order that reports/CMakeLists.txt gives.
// Names from the traced program reach the document only through element(), as text.

const byId = (id) => document.getElementById(id);
const [report, calls] = JSON.parse(byId("data").textContent);
const [USERS, , PLUMBING] = [0, 1, 2];

const spelt = (letter) => `\\u{${letter.codePointAt(0).toString(16)}}`;
const plain = (text) => String(text).replace(/(?![\t\n])[\p{Cc}\p{Cf}]/gu, spelt);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, plain(value));
  for (const child of children.flat()) {
    if (child || child === 0) node.append(child instanceof Node ? child : plain(child));
  }
  return node;
}

const element = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const shape = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function bytes(amount) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; amount >= 1023.5 && unit + 1 < units.length; unit++) amount /= 1024;
  return `${amount.toFixed(unit && amount < 99.95 ? 1 : 0)} ${units[unit]}`;
}

const number = (amount) => Math.round(amount).toLocaleString("en");

function duration(seconds) {
  const whole = Math.round(seconds);
  const pair = (large, unit, small, smallUnit) => `${Math.floor(large)} ${unit} ${Math.floor(small)} ${smallUnit}`;
  if (seconds < 0.9995) return `${+(seconds * 1000).toPrecision(3)} ms`;
  if (whole < 60) return `${+seconds.toFixed(2)} s`;
  return whole < 3600 ? pair(whole / 60, "m", whole % 60, "s") : pair(whole / 3600, "h", (whole / 60) % 60, "m");
}

const frameFrom = ([label, kind, python, name, where]) => ({ label, kind, python, name, where });

function table(headings, rows) {
  const row = (tag, cells) => element("tr", {}, cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, element("thead", {}, row("th", headings)),
    element("tbody", {}, rows.map((cells) => row("td", cells))));
}

// Its contents are made when it is first opened.
function folded(summary, makeContents) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(makeContents()), { once: true });
  return details;
}
