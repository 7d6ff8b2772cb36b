"use strict";
// Text from the dataset reaches the page only as text nodes, through make() and fill().
const { stats, samples } = JSON.parse(document.getElementById("data").textContent);
const [programField] = Object.keys(stats.field_bytes);
const byId = (id) => document.getElementById(id);
const filter = byId("filter").elements;

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat());
  return element;
}

const fill = (id, ...children) => byId(id).replaceChildren(...children.flat());
const muted = (text) => make("span", { className: "muted" }, text);
const count = (value) => value.toLocaleString("en-US");
const percent = (value) => `${value.toFixed(1)}%`;

function size(bytes) {
  let unit = 0;
  for (; bytes >= 1024 && unit < 4; unit++) bytes /= 1024;
  return `${Number(bytes.toFixed(unit && bytes < 100 ? 1 : 0))} ${["B", "KB", "MB", "GB", "TB"][unit]}`;
}

// Charts

function fillTable(id, headings, rows) {
  const row = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, cell)));
  fill(id, row("th", headings), rows.map((cells) => row("td", cells)));
}

// Both are shares of the full width, from 0 to 1.
function track(share, realShare) {
  const bar = make("i", { className: "bar", style: `width: ${100 * share}%` });
  const tick = realShare >= 0 ? [make("i", { className: "tick", style: `left: ${100 * realShare}%` })] : [];
  return make("div", { className: "track" }, bar, tick);
}

function histogram(ranges, format) {
  const tallest = Math.max(...ranges.map((range) => range.count));
  const labelEvery = Math.ceil(ranges.length / (format === size ? 8 : 16));
  const columns = ranges.map((range, index) =>
    make("div", { title: `${format(range.from)} to ${format(range.below - 1)}: ${count(range.count)} records` },
      make("i", { className: "bar", style: `height: ${range.count && Math.max(1, (100 * range.count) / tallest)}%` }),
      make("span", {}, index % labelEvery ? "" : format(range.from))));
  return make("div", { className: "histogram", role: "img", ariaLabel: "Histogram" }, columns);
}

function filterButton(name, value) {
  const onclick = () => {
    byId("filter").reset();
    filter[name].value = value;
    applyFilter();
    byId("browser").scrollIntoView({ behavior: "smooth" });
  };
  return make("button", { onclick, title: "Show samples" }, value);
}

function showTotals() {
  const { lines, real } = stats;
  const splits = Object.entries(stats.splits).filter(([, records]) => records > 0);
  const total = (label, value, note) => make("div", {}, label, make("b", {}, value), muted(note));
  fill("totals",
    total("Records", count(stats.records), splits.map(([name, records]) => `${count(records)}\u00a0${name}`).join(", ")),
    total("Size", size(stats.bytes), `${size(stats.bytes / stats.records)} a record`),
    total("Distinct structures", percent(stats.distinct_percent), real ? `real kernels: ${percent(real.distinct_percent)}` : ""),
    total("Median lines", count(lines.median), real ? `real kernels: ${real.lines_median}` : ""),
    real ? total("Real builtin uses covered", percent(stats.builtins.real_uses_covered_percent),
      `${count(Object.keys(stats.builtins.records).length)} builtins are called`) : []);
}

function showCategories() {
  const categories = Object.entries(stats.categories);
  const most = Math.max(...categories.map(([, category]) => category.records));
  fillTable("categories", ["", "", "records", "distinct", "median lines"], categories.map(([name, category]) => [
    filterButton("category", name), track(category.records / most), count(category.records),
    percent(category.distinct_percent), count(category.lines.median)]));
}

function showRejects() {
  const reasons = [["duplicate", stats.duplicates], ...Object.entries(stats.rejects ?? {})].filter(([, n]) => n > 0);
  const most = Math.max(...reasons.map(([, kernels]) => kernels));
  const nothing = stats.rejects ? "Nothing." : "Unknown: these records have no manifest.";
  if (!reasons.length) return byId("rejects").replaceWith(muted(nothing));
  fillTable("rejects", ["", "", "kernels", "of all tried"], reasons.map(([reason, kernels]) => [
    reason, track(kernels / most), count(kernels), percent((100 * kernels) / stats.attempts)]));
}

function showFeatures() {
  const features = Object.entries(stats.features).sort(([, a], [, b]) => (b.real_percent ?? -1) - (a.real_percent ?? -1));
  if (stats.real) fill("real-kernels", `${count(stats.real.kernels)} real kernels`);
  fillTable("features", ["", "", "dataset", stats.real ? "real" : ""], features.map(([name, feature]) => [
    filterButton("feature", name), track(feature.percent / 100, feature.real_percent / 100), percent(feature.percent),
    "real_percent" in feature ? percent(feature.real_percent) : stats.real ? "–" : ""]));
}

function showLinesAndBuiltins() {
  const { lines, real, builtins } = stats;
  fill("lines", muted(`Median ${lines.median}, 90th percentile ${lines.p90}, longest ${lines.max}. ` +
    (real ? `Real kernels: median ${real.lines_median}, 90th percentile ${real.lines_p90}.` : "")),
    histogram(lines.histogram, count));
  if (!real) return document.querySelectorAll(".real").forEach((element) => element.remove());
  const names = (label, all) => (all.length ? [make("p", {}, muted(label), all.slice(0, 12).join(", "))] : []);
  fill("builtins", names("Commonest here: ", Object.keys(builtins.records)),
    names("Common in real kernels, missing here: ", builtins.missing));
}

function showSizes(chosen) {
  fill("size-chart", muted(`Records by the size of ${chosen}, on a log scale. Choose another field below.`),
    histogram(stats.field_bytes[chosen].histogram, size));
  fillTable("sizes", ["", "median", "90%", "99%", "largest", "total"], Object.entries(stats.field_bytes).map(
    ([name, bytes]) => [make("button", { onclick: () => showSizes(name), ariaPressed: name === chosen }, name),
      ...[bytes.median, bytes.p90, bytes.p99, bytes.max, bytes.total].map(size)]));
}

// The browser of samples

const KEYWORDS = {
  python: "def class return if elif else for while in and or not is break continue pass assert True False None",
  other: "void const static struct extern return if for goto continue define declare attributes br ret call load " +
    "store phi select getelementptr alloca icmp fcmp atomicrmw true false",
};

function tokenPattern(stage) {
  const python = stage === programField || stage === "numpy_source";
  const comment = python || stage === "asm" ? "#" : /_ir$|amdgcn/.test(stage) ? ";" : "//";
  const keywords = KEYWORDS[python ? "python" : "other"].replaceAll(" ", "|");
  return new RegExp(`(?<comment>${comment}.*)|(?<string>"""[^]*?"""|"(?:[^"\\\\\\n]|\\\\.)*")|` +
    `(?<![\\w.%@])(?:(?<keyword>(?:${keywords})\\b)|(?<number>\\d[\\w.]*))`, "g");
}

// One element for each line, with its tokens coloured.
function codeLines(text, stage) {
  const lines = [make("span", { className: "line" })];
  const add = (piece, className) => piece.split("\n").forEach((part, index) => {
    if (index) lines.push(make("span", { className: "line" }));
    if (part) lines.at(-1).append(className ? make("span", { className }, part) : part);
  });
  let done = 0;
  text = text.trimEnd();
  for (const token of text.matchAll(tokenPattern(stage))) {
    add(text.slice(done, token.index));
    add(token[0], Object.keys(token.groups).find((kind) => token.groups[kind]));
    done = token.index + token[0].length;
  }
  add(text.slice(done));
  return lines;
}

// Warp quotes each Python line above its code, with the line's number in kernel.py, which has two more at its top.
function linkLines(source, generated) {
  let number;
  for (const line of generated) {
    const marker = line.textContent.match(/^\s*\/\/ (.*?)\s+<L (\d+)>$/);
    if (marker) number = source[marker[2] - 3]?.textContent.trim() === marker[1] ? marker[2] - 3 : undefined;
    if (line.textContent === "}") number = undefined;
    if (number !== undefined) line.dataset.line = source[number].dataset.line = number;
  }
}

function examplesText(examples) {
  const row = ({ name, shape, values }) => `  ${name}${shape.length ? `[${shape}]` : ""} = ${values.join(", ")}`;
  return examples.map(({ dim, inputs, outputs }, index) => [`// example ${index + 1}${dim ? `, dim = [${dim}]` : ""}`, "inputs",
    ...inputs.map(row), "outputs", ...outputs.map(row)].join("\n")).join("\n\n");
}

const LATE_STAGES = ["specification", "numpy_source"];
const stagesOf = (record) => Object.keys(record)
    .filter((key) => !["id", programField, "metadata"].includes(key))
    .sort((a, b) => LATE_STAGES.includes(a) - LATE_STAGES.includes(b));
const start = new URLSearchParams(location.hash.slice(1));
let wantedStage = start.get("stage");

function showSample() {
  const { record, split } = samples[byId("list").value] ?? {};
  byId("sample").hidden = !record;
  rememberView(record);
  if (!record) return;
  const { metadata } = record;
  const origin = metadata.file && `${metadata.file}:${metadata.line}`;
  const facts = [metadata.category, split, metadata.kgen_version && `index ${metadata.index}`, origin, record.id];
  fill("about", make("p", {}, make("b", {}, metadata.kernel_name), muted(facts.filter(Boolean).join(" · "))),
    make("p", {}, metadata.description), metadata.features.map((name) => make("span", { className: "chip" }, name)));

  const stages = stagesOf(record);
  const stage = stages.includes(wantedStage) ? wantedStage : stages[0];
  const choose = (name) => () => {
    wantedStage = name;
    showSample();
  };
  fill("stages", stages.map((name) => make("button", { onclick: choose(name), ariaPressed: name === stage }, name)));
  const source = codeLines(record[programField], programField);
  const generated = codeLines(stage === "examples" ? examplesText(record.examples) : record[stage] ?? "", stage);
  linkLines(source, generated);
  fill("source", source);
  fill("stage", generated);
  for (const id of ["source", "stage"]) byId(id).scrollTo(0, 0);
}

// In the address, so that a view can be reloaded or passed on.
function rememberView(record) {
  const view = [...new FormData(byId("filter")), ["id", record?.id], ["stage", wantedStage]];
  history.replaceState(null, "", `#${new URLSearchParams(view.filter(([, value]) => value))}`);
}

function matches(sample) {
  const { record, split } = sample;
  const { category, features, description, file } = record.metadata;
  sample.text ??= [...Object.values(record).filter((v) => typeof v === "string"), description, file].join("\n").toLowerCase();
  const allows = (name, values) => !filter[name].value || values.includes(filter[name].value);
  return allows("category", [category]) && allows("feature", features) && allows("split", [split]) &&
    filter.search.value.toLowerCase().split(/\s+/).every((word) => sample.text.includes(word));
}

function applyFilter(wantedId = samples[byId("list").value]?.record.id) {
  const shown = [...samples.keys()].filter((index) => matches(samples[index]));
  fill("list", shown.map((index) => new Option(samples[index].record.metadata.kernel_name, index)));
  byId("list").selectedIndex = Math.max(0, shown.findIndex((index) => samples[index].record.id === wantedId));
  fill("matches", `${count(shown.length)} of ${count(samples.length)} samples, drawn from ${count(stats.records)} records`);
  showSample();
}

function startBrowser() {
  const choices = {
    category: Object.keys(stats.categories),
    feature: Object.keys(stats.features),
    split: Object.keys(stats.splits),
  };
  for (const [name, values] of Object.entries(choices)) filter[name].append(...values.map((v) => new Option(v, v)));
  for (const control of filter) control.value = start.get(control.name) ?? "";
  byId("filter").oninput = () => applyFilter();
  byId("filter").onsubmit = (event) => event.preventDefault();
  byId("list").onchange = showSample;
  byId("sample").onmouseover = ({ target }) => {
    const number = target.closest(".line")?.dataset.line;
    for (const line of document.querySelectorAll("[data-line]")) line.classList.toggle("linked", line.dataset.line === number);
  };
  byId("source").onclick = () => {
    const first = byId("stage").querySelector(".linked");
    if (first) byId("stage").scrollTo({ top: first.offsetTop - 60, behavior: "smooth" });
  };
  byId("browser").hidden = !samples.length;
  applyFilter(start.get("id"));
}

document.title = `${stats.path} · kgen stats`;
fill("path", stats.path);
fill("program-field", programField);
fill("command", stats.command ?? "");
fill("warnings", stats.warnings.map((warning) => make("p", {}, `Note: ${warning}.`)));
showTotals();
showCategories();
showRejects();
showFeatures();
showLinesAndBuiltins();
showSizes(Object.keys(stats.field_bytes)[1] ?? programField);
startBrowser();
