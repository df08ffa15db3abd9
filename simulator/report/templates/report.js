"use strict";
// Labels are the user's text, so they only ever enter the page as text nodes.
const numbers = JSON.parse(document.getElementById("numbers").textContent);
const byId = (id) => document.getElementById(id);
const DASHES = { "-": "", "--": "6 4", "-.": "9 3 2 3", ":": "2 3" };
const BASES = {
  exposure: ["Exposure", "Exposure counts the places in each round's lists."],
  engagement: ["Engagement", "Engagement counts what users took in each round, browsing included."],
  total: ["The whole log", "The whole log is the starting log and all engagement since."],
};
const wanted = { metric: "gini", basis: "exposure", level: numbers.level, group: "all" };
const hiddenArms = new Set();
let view;

function html(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function svg(tag, attributes, ...children) {
  const node = document.createElementNS(byId("chart").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const stroke = (own) => ({
  fill: "none", stroke: own.color, "stroke-width": 2, "stroke-dasharray": DASHES[own.linestyle],
});
const key = (own) => svg("svg", { class: "key" }, svg("path", { d: "M0 4H26", ...stroke(own) }));
const shownCases = () =>
  numbers.cases.map((own, place) => ({ ...own, place })).filter((own) => !hiddenArms.has(own.arm));

// Each choice offers what exists, given those before it, and keeps the reader's wish if it can.
function choose() {
  const metrics = new Map(numbers.metrics);
  let views = numbers.views;
  for (const name of ["metric", "level", "basis", "group"]) {
    const found = new Set(views.map((own) => own[name]));
    const order = { metric: [...metrics.keys()], basis: Object.keys(BASES) }[name] ?? [...found];
    const values = order.filter((value) => found.has(value));
    const text = (value) =>
      name === "metric" ? metrics.get(value) : name === "basis" ? BASES[value][0] : value;
    const chosen = found.has(wanted[name]) ? wanted[name] : values[0];
    const select = byId(name);
    select.replaceChildren(...values.map((value) => html("option", { value }, text(value))));
    select.value = chosen;
    select.parentNode.hidden = numbers.views.every((own) => own[name] === chosen);
    views = views.filter((own) => own[name] === chosen);
  }
  view = views[0];
  byId("meaning").textContent = BASES[view.basis][1];
  byId("chart").ariaLabel = `${metrics.get(view.metric)} of ${view.basis}, by round`;
  draw();
}

function ticks(low, high, count, smallest = 0) {
  const rough = Math.max((high - low) / count, smallest);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const found = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) found.push(n * step || 0);
  return found;
}

function extent(values) {
  if (!values.length) return [0, 1];
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = (high - low) * 0.06 || Math.abs(high) * 0.05 || 0.5;
  return [low - margin, high + margin];
}

function draw() {
  const chart = byId("chart");
  const { width, height } = chart.getBoundingClientRect();
  const [left, right, top, bottom] = [56, width - 12, 8, height - 42];
  const cases = shownCases();
  const rounds = numbers.rounds;
  const known = (values) => [...values.keys()].filter((at) => values[at] !== null);
  const filled = [...rounds.keys()].filter((at) => view.mean.some((own) => own[at] !== null));
  const [first, last] = [rounds[filled[0] ?? 0], rounds.at(-1)];
  const [low, high] = extent(
    cases.flatMap(({ place }) => [...view.mean[place], ...view.raw[place]]).filter((v) => v !== null),
  );
  const x = (round) => left + (right - left) * (last > first ? (round - first) / (last - first) : 0.5);
  const y = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
  const point = (at, value) => `${x(rounds[at])} ${Math.max(top, Math.min(bottom, y(value)))}`;
  const line = (values) =>
    known(values).map((at) => ((values[at - 1] ?? null) === null ? "M" : "L") + point(at, values[at])).join("");
  const label = (text, across, down, anchor) =>
    svg("text", { x: across, y: down, "text-anchor": anchor }, text);

  const axes = [
    ...ticks(low, high, 7).flatMap((value) => [
      svg("path", { d: `M${left} ${y(value)}H${right}`, stroke: "#e9ecef" }),
      label(value.toLocaleString("en", { maximumSignificantDigits: 6, notation: "compact" }), left - 8, y(value) + 4, "end"),
    ]),
    ...ticks(first, last, width / 70, 1).map((round) => label(round, x(round), bottom + 18, "middle")),
    label("Round", (left + right) / 2, height - 4, "middle"),
  ];
  const raws = cases.map((own) =>
    svg("path", { d: line(view.raw[own.place]), fill: "none", stroke: "#c4c4c4", "stroke-width": own.control ? 5 : 1 }),
  );
  const curves = cases.map((own) => {
    const [mean, half] = [view.mean[own.place], view.half[own.place]];
    const edge = (sign) => known(half).map((at) => point(at, mean[at] + sign * half[at]));
    const band = [...edge(1), ...edge(-1).reverse()].join(" ");
    const curve = svg("g", { class: "curve" },
      svg("polygon", { points: band, fill: own.color, opacity: Math.min(0.14, 0.7 / cases.length) }),
      svg("path", { d: line(mean), ...stroke(own) }),
    );
    curve.arm = own.arm;
    return curve;
  });
  const marks = svg("g", {});
  chart.replaceChildren(...axes, ...raws, ...curves, marks);

  function read(at) {
    const across = x(rounds[at]);
    const there = cases.filter(({ place }) => view.mean[place][at] !== null);
    marks.replaceChildren(
      svg("path", { d: `M${across} ${top}V${bottom}`, stroke: "#9aa3ad" }),
      ...there.map((own) => svg("circle", { cx: across, cy: y(view.mean[own.place][at]), r: 3.5, fill: own.color })),
    );
    readOut(there, at, high);
  }
  read(rounds.length - 1);
  chart.onpointerleave = (event) => event.pointerType === "mouse" && read(rounds.length - 1);
  chart.onpointermove = chart.onpointerdown = (event) => {
    const distance = (at) => Math.abs(x(rounds[at]) - event.clientX + chart.getBoundingClientRect().left);
    if (filled.length) read(filled.reduce((best, at) => (distance(at) < distance(best) ? at : best)));
  };
}

function readOut(cases, at, high) {
  const digits = high > 100 ? 0 : high < 0.1 ? 4 : 3;
  const format = (value) =>
    value?.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }) ?? "–";
  const row = (tag, words, ...values) =>
    html("tr", {}, html(tag, { className: "words" }, ...words), ...values.map((value) => html(tag, {}, value)));
  byId("readout").replaceChildren(
    row("th", [`Round ${numbers.rounds[at]}`], "Value", "Raw"),
    ...[...cases]
      .sort((a, b) => view.mean[b.place][at] - view.mean[a.place][at])
      .map((own) => row("td", [key(own), own.label], format(view.mean[own.place][at]), format(view.raw[own.place][at]))),
  );
}

function stress(arm) {
  for (const curve of document.querySelectorAll(".curve")) {
    curve.classList.toggle("faded", arm !== null && !hiddenArms.has(arm) && curve.arm !== arm);
  }
}

// An arm's last case has its full colour.
for (const [arm, own] of new Map(numbers.cases.map((each) => [each.arm, each]))) {
  const button = html("button", { type: "button", ariaPressed: "true" }, key(own), arm);
  button.onclick = () => {
    if (!hiddenArms.delete(arm)) hiddenArms.add(arm);
    button.ariaPressed = String(!hiddenArms.has(arm));
    for (const row of document.querySelectorAll("[data-arm]")) row.hidden = hiddenArms.has(row.dataset.arm);
    draw();
  };
  button.onmouseenter = () => stress(arm);
  button.onmouseleave = () => stress(null);
  byId("arms").append(button);
}
for (const name of Object.keys(wanted)) {
  byId(name).onchange = () => {
    wanted[name] = byId(name).value;
    choose();
  };
}
byId("mover")?.addEventListener("change", ({ target }) => {
  document.querySelectorAll(".movers").forEach((own, place) => (own.hidden = place !== target.selectedIndex));
});
addEventListener("resize", draw);
choose();
