// The process tree, the pools and the environment.

const PROCESSES_SHOWN = 40;
const DEEPEST_INDENT = 12;

function processesInTreeOrder() {
  const children = report.tree.map(() => []);
  const pending = [];
  report.tree.forEach(({ parent }, index) => (parent < 0 ? pending : children[parent]).push({ index, depth: 0 }));
  const ordered = [];
  for (pending.reverse(); pending.length; ) {
    const next = pending.pop();
    ordered.push(next);
    for (const child of children[next.index].reverse()) pending.push({ ...child, depth: next.depth + 1 });
  }
  return ordered;
}

function processRow({ index, depth }) {
  const process = report.processes[index];
  const { brief, ending } = report.tree[index];
  const command = element("code", { class: "long", title: process.command.join(" ") }, depth ? "└ " : "", brief);
  command.style.marginLeft = `${Math.min(Math.max(depth - 1, 0), DEEPEST_INDENT)}rem`;
  const role = process.role === "rank" ? `rank ${process.rank}` : process.role;
  return [command, process.pid, role, process.host, bytes(process.peak_resident), duration(process.seconds), ending];
}

function longTable(headings, items, row, noun) {
  const rest = items.slice(PROCESSES_SHOWN);
  return element("div", { class: "panel" }, table(headings, items.slice(0, PROCESSES_SHOWN).map(row)),
    rest.length > 0 && folded(`${number(rest.length)} more ${noun}`, () => table(headings, rest.map(row))));
}

function poolRow(pool) {
  const place = pool.device === undefined ? pool.resource : `GPU ${pool.device}`;
  const size = (amount) => amount !== undefined && bytes(amount);
  return [pool.name ?? "driver", place, pool.pid, number(pool.allocations), size(pool.peak_live), size(pool.peak_reserved), size(pool.capacity)];
}

function showProcesses() {
  const pools = [...report.devices, ...report.pools];
  fill(byId("processes"), {}, [
    longTable(["Command", "Process", "Role", "Host", "Peak", "Time", "End"], processesInTreeOrder(), processRow, "processes"),
    pools.length > 0 &&
      longTable(["Pool", "On", "Process", "Allocations", "Most in use", "Most reserved", "Capacity"], pools, poolRow, "pools"),
  ]);
}

function showEnvironment() {
  const { variables = {}, libraries = [], ...settings } = report.environment;
  const terms = Object.entries({ ...settings, ...variables }).flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)]);
  const libraryRow = ({ name, path, build_id, compiler }) => [
    element("span", { class: "long", title: path }, name), element("code", {}, build_id?.slice(0, 12)),
    element("span", { class: "long" }, compiler),
  ];
  byId("environment").hidden = !terms.length;
  byId("environment").append(element("div", { class: "panel" }, element("dl", {}, terms),
    libraries.length > 0 &&
      folded(`Libraries (${libraries.length})`, () => table(["Library", "Build id", "Compiler"], libraries.map(libraryRow)))));
}
