// A card for each finding and accumulation: its keepers, the line to look at, its source, its stack and its curve.

const FRAMES_SHOWN = 8;

function frameItem(frame, blamed) {
  const library = frame.python || frame.kind === USERS ? "" : frame.where.split("/").at(-1);
  return element("li", { class: blamed ? "blamed" : frame.kind === PLUMBING ? "plumbing" : "", title: `${frame.name}\n${frame.where}` },
    frame.label, !frame.label.startsWith(library) && element("span", { class: "where" }, library));
}

// Outermost first, as Python's tracebacks are.
function stackList(frames, culprit) {
  return element("ol", { class: "stack" }, frames.map((frame) => frameItem(frame, frame === culprit)).reverse());
}

// The blamed line, its nearest callers, and both ends of the way down to the allocation.
function briefStack(frames, culprit) {
  const telling = frames.filter((frame, i) => frame === culprit || (frame.kind !== PLUMBING && frame.label !== frames[i + 1]?.label));
  const at = telling.indexOf(culprit);
  const gap = { label: `… ${at - FRAMES_SHOWN + 2} more frames`, kind: PLUMBING, name: "", where: "" };
  const beneath = at > FRAMES_SHOWN ? [...telling.slice(0, 4), gap, ...telling.slice(at - 2, at)] : telling.slice(0, at);
  return stackList([...beneath, ...telling.slice(at, at + 4)], culprit);
}

function excerpt(finding) {
  const lines = finding.excerpt.map(([line, text]) =>
    element("span", { class: line === finding.line ? "blamed" : "" }, element("i", {}, line), text));
  return lines.length > 0 && element("pre", { class: "excerpt", tabindex: 0 }, lines);
}

function growthCurve({ curve, unit }) {
  const x = curve.map((_, i) => i);
  const inBytes = unit === "bytes";
  const { picture } = areaChart({
    x, layers: [{ class: "", values: curve }], width: 336, height: 170, inBytes,
    xTicks: [[0, "early"], [x.at(-1), "late"]],
  });
  const amount = inBytes ? bytes : number;
  return fill(picture, { class: "curve", "aria-label": `It grew from ${amount(curve[0])} to ${amount(curve.at(-1))}` }, []);
}

const place = (frame) => [element("b", {}, frame.label), " ", element("span", { class: "where hint" }, frame.where)];

// From the root, through the keeper, to a typical block.
function keeperPath({ path, named }) {
  return element("ol", { class: "path", "aria-label": "The path from a root to a kept block" }, path.map(([name, type], i) =>
    element("li", { class: i === named - 1 ? "keeper" : "" }, element("span", {}, name && element("b", {}, name), type))));
}

function keeperAccount(keeper, index, keepers) {
  const share = keeper.share > 0 && `${Math.round(keeper.share * 100)}% of it, `;
  const [, name, rest] = keeper.words.match(/^(?:`(.*)`)?(.*)$/s);
  const isNewLine = keeper.at && !keepers.slice(0, index).some((other) => `${other.at}` === `${keeper.at}`);
  return element("div", { class: "kept" },
    element("p", {}, index ? "Also kept by " : "Kept by ", name && element("b", {}, name), rest, " ",
      element("span", { class: "hint" }, share, `as seen after ${duration(keeper.seconds)}`)),
    keeperPath(keeper),
    isNewLine && [element("p", {}, place(frameFrom(keeper.at))), excerpt(keeper)]);
}

function findingCard(finding, index) {
  const frames = finding.stack.map(frameFrom);
  const culprit = frames[finding.culprit];
  const tone = finding.why ? "excused" : (finding.kind === "leak" && finding.cause !== "small_loss") || finding.fails ? "bad" : finding.reason ? "neutral" : "doubtful";
  const lead = finding.kind === "fragmentation" ? "The blocks that stay come mostly from " : finding.keepers.length > 0 && "Allocated at ";
  const allocation = () => element("div", {},
    element("p", {}, lead, place(culprit)),
    excerpt(finding),
    briefStack(frames, culprit),
    folded(`Whole stack (${frames.length})`, () => stackList(frames, culprit)));
  const foldsStack = Boolean(finding.keepers[0]?.at) || finding.cause === "small_loss";
  const account = element("div", {},
    finding.reason ? element("p", { class: "reason" }, finding.explanation)
      : finding.why && element("p", { class: "remark" }, `Not counted: ${finding.why}`),
    finding.keepers.map(keeperAccount),
    culprit && !foldsStack && allocation(),
    finding.facts && element("p", { class: "facts" }, finding.facts.trim()),
    culprit && foldsStack && folded("Where it is allocated", allocation));
  return element("article", { class: `panel ${tone}` },
    element("h3", {}, finding.why || finding.reason ? "" : `${index + 1}. `, finding.title),
    element("div", { class: "columns" }, account, finding.growth && growthCurve(finding.growth)));
}

function showCards(section, findings, omitted) {
  section.append(...findings.map(findingCard));
  section.hidden = !findings.length;
  if (omitted) section.append(element("p", {}, `There are ${number(omitted)} more; mleak report --all lists them.`));
}

function showFindings() {
  showCards(byId("findings"), report.findings, report.omitted);
  showCards(byId("accumulations"), report.accumulations, report.omittedAccumulations);
  for (const name of ["failures", "peaks"]) {
    byId(name).hidden = !report[name];
    fill(byId(name).lastChild, {}, [report[name].trim()]);
  }
}
