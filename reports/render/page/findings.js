// A card for each finding: the line to look at, its source, its stack and its curve.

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
    xTicks: [[0, "early"], [x.at(-1), "end of the work"]],
  });
  const amount = inBytes ? bytes : number;
  return fill(picture, { class: "curve", "aria-label": `It grew from ${amount(curve[0])} to ${amount(curve.at(-1))}` }, []);
}

function findingCard(finding, index) {
  const frames = finding.stack.map(frameFrom);
  const culprit = frames[finding.culprit];
  const tone = finding.why ? "excused" : finding.kind === "leak" ? "bad" : "doubtful";
  const account = element("div", {},
    finding.why && element("p", { class: "remark" }, `Not counted: ${finding.why}`),
    culprit && [
      element("p", {}, finding.kind === "fragmentation" && "The blocks that stay come mostly from ",
        element("b", {}, culprit.label), " ", element("span", { class: "where hint" }, culprit.where)),
      excerpt(finding),
      briefStack(frames, culprit),
      folded(`Whole stack (${frames.length})`, () => stackList(frames, culprit)),
    ],
    finding.facts && element("p", { class: "facts" }, finding.facts.trim()));
  return element("article", { class: `panel ${tone}` },
    element("h3", {}, finding.why ? "" : `${index + 1}. `, finding.title),
    element("div", { class: "columns" }, account, finding.growth && growthCurve(finding.growth)));
}

function showFindings() {
  const section = byId("findings");
  section.append(...report.findings.map(findingCard));
  section.hidden = !report.findings.length;
  if (report.omitted) section.append(element("p", {}, `There are ${number(report.omitted)} more; mleak report lists them.`));
  byId("failures").hidden = !report.failures;
  fill(byId("failures").lastChild, {}, [report.failures.trim()]);
}
