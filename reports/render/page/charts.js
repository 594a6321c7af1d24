// Stacked areas, for memory over time and for each finding's curve.

function ticks(low, high, unit) {
  const rough = (high - low) / 5 / unit || 1;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power * unit;
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step);
}

// Returns the picture, and how its x is placed. Each layer has a class and values.
function areaChart({ x, layers, width, height, inBytes, xTicks, headroom = 0 }) {
  const margin = { left: 68, right: 14, top: 8 + headroom, bottom: 22 };
  const totals = x.map((_, i) => layers.reduce((sum, layer) => sum + layer.values[i], 0));
  const top = Math.max(...totals, 1) * 1.04;
  const across = (value) => margin.left + ((value - x[0]) / (x.at(-1) - x[0] || 1)) * (width - margin.left - margin.right);
  const up = (value) => height - margin.bottom - (value / top) * (height - margin.top - margin.bottom);
  const picture = shape("svg", { viewBox: `0 0 ${width} ${height}`, role: "img" });
  const unit = inBytes ? 1024 ** Math.floor(Math.log2(top) / 10) : 1;
  for (const level of ticks(0, top, unit).filter((level) => inBytes || Number.isInteger(level))) {
    picture.append(
      shape("line", { class: "grid", x1: margin.left, x2: width - margin.right, y1: up(level), y2: up(level) }),
      shape("text", { x: margin.left - 8, y: up(level) + 4, "text-anchor": "end" },
        inBytes ? bytes(level).replace(".0", "") : number(level)));
  }
  for (const [value, label] of xTicks) {
    const anchor = across(value) > width - 50 ? "end" : value === x[0] ? "start" : "middle";
    picture.append(shape("text", { x: across(value), y: height - 5, "text-anchor": anchor }, label));
  }
  let below = x.map(() => 0);
  for (const layer of layers) {
    const above = below.map((level, i) => level + layer.values[i]);
    const edge = (levels) => levels.map((level, i) => `${across(x[i]).toFixed(1)},${up(level).toFixed(1)}`);
    picture.append(shape("path", { class: layer.class, d: `M${[...edge(above), ...edge(below).reverse()].join("L")}Z` }));
    below = above;
  }
  return { picture, across, totals, floor: up(0) };
}

const BAND_HEIGHT = 20;
const LETTER_WIDTH = 7;

const phaseName = ({ kind }) => kind[0].toUpperCase() + kind.slice(1);

function phaseWords(phase) {
  const steps = phase.steps > 0 && `${number(phase.steps)} ${phase.unit}${phase.steps === 1 ? "" : "s"}`;
  return [phaseName(phase), phase.loop, steps].filter(Boolean).join(", ");
}

// A band above the chart, with the longest label that fits. The legend has the rest.
function phaseBand(phase, left, right, floor) {
  const label = [phaseWords(phase), phaseName(phase)].find((words) => words.length * LETTER_WIDTH + 6 < right - left);
  return shape("g", { class: `phase ${phase.kind}` },
    shape("title", {}, phaseWords(phase)),
    shape("rect", { x: left, width: Math.max(right - left - 1, 1), height: BAND_HEIGHT, rx: 3 }),
    shape("line", { x1: left, x2: left, y1: BAND_HEIGHT, y2: floor }),
    label && shape("text", { x: left + 5, y: BAND_HEIGHT - 6 }, label));
}

function timelinePanel({ process, x, kibibytes, device, inSteps }) {
  const width = Math.max(byId("timelines").clientWidth - 40, 320);
  // What grows goes on top, where it does not tilt the rest.
  const layers = kibibytes
    .map((series, cause) => ({
      name: report.causes[cause], class: `cause-${cause}`, values: x.map((_, i) => (series[i] ?? 0) * 1024),
    }))
    .filter((layer) => layer.values.some(Boolean))
    .reverse();
  const moment = (value) => (inSteps ? `step ${number(value)}` : duration(value));
  const span = x.at(-1) - x[0];
  const xTicks = ticks(x[0], x.at(-1), inSteps ? 1 : span > 18000 ? 3600 : span > 300 ? 60 : 1)
    .filter((value) => !inSteps || Number.isInteger(value))
    .map((value) => [value, moment(value)]);
  const phases = report.phases.filter((phase) => phase.process === process && phase.until > x[0] && phase.from < x.at(-1));
  const headroom = phases.length && BAND_HEIGHT;
  const { picture, across, totals, floor } = areaChart({ x, layers, width, height: 230 + headroom, inBytes: true, xTicks, headroom });
  picture.append(...phases.map((phase) =>
    phaseBand(phase, across(Math.max(phase.from, x[0])), across(Math.min(phase.until, x.at(-1))), floor)));
  const title = device < 0 ? "Resident memory" : `GPU ${device}`;
  const cursor = shape("line", { class: "cursor", y1: 0, y2: floor });
  const legend = element("ul", { class: "legend", "aria-live": "polite" });
  let chosen;
  function choose(point) {
    chosen = Math.min(Math.max(point, 0), x.length - 1);
    fill(cursor, { x1: across(x[chosen]), x2: across(x[chosen]) }, []);
    const now = phases.filter((phase) => phase.from <= x[chosen] && x[chosen] <= phase.until).slice(-1);
    legend.replaceChildren(
      element("li", {}, element("b", {}, `${bytes(totals[chosen])} at ${moment(x[chosen])}`)),
      ...layers.map((layer) => element("li", { class: layer.class }, `${layer.name} ${bytes(layer.values[chosen])}`)).reverse(),
      ...now.map((phase) => element("li", {}, phaseWords(phase))));
  }
  fill(picture, { tabindex: 0, "aria-label": `${title} over time. Arrow keys move through it.` }, [cursor]);
  picture.addEventListener("pointermove", (event) => {
    const box = picture.getBoundingClientRect();
    const distances = x.map((value) => Math.abs(across(value) - ((event.clientX - box.left) / box.width) * width));
    choose(distances.indexOf(Math.min(...distances)));
  });
  picture.addEventListener("keydown", (event) => {
    const point = { ArrowLeft: chosen - 1, ArrowRight: chosen + 1, Home: 0, End: x.length }[event.key];
    if (point === undefined) return;
    event.preventDefault();
    choose(point);
  });
  choose(totals.lastIndexOf(Math.max(...totals)));
  return element("div", { class: "panel" }, element("h3", {}, title), picture, legend);
}

function showTimelines() {
  const menu = byId("process");
  const numbers = [...new Set(report.timelines.map((timeline) => timeline.process))];
  for (const index of numbers) {
    const { pid, role, rank, peak_resident } = report.processes[index];
    const name = role === "rank" ? `rank ${rank}` : role;
    menu.append(element("option", { value: index }, `${pid}, ${name}, ${bytes(peak_resident)}: ${report.tree[index].brief}`));
  }
  const worst = report.findings[0]?.places[0];
  const isWorst = (index) => report.processes[index].pid === worst?.pid && report.processes[index].host === worst?.host;
  const peak = (index) => report.processes[index].peak_resident;
  menu.value = numbers.find(isWorst) ?? numbers.sort((one, other) => peak(other) - peak(one))[0];
  const draw = () => byId("timelines").replaceChildren(
    ...report.timelines.filter((timeline) => timeline.process === +menu.value).map(timelinePanel));
  menu.addEventListener("change", draw);
  byId("memory").hidden = !numbers.length;
  draw();
}
