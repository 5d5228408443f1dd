// The data, the address, and small pieces that every view uses.
"use strict";

const byId = (id) => document.getElementById(id);
const site = JSON.parse(byId("site").textContent);
const gpus = new Map(site.gpus.map((gpu) => [gpu.name, gpu]));
const changesOf = (gpu) => gpus.get(gpu).changes.map((change) => ({ gpu, ...change }));
const stepsOf = (line) => [...line.steps, line.jump].filter(Boolean);
// A line is one case on one GPU under one timer. Each knows its case, and each step its line.
for (const each of site.cases)
  for (const line of each.lines) {
    line.case = each;
    for (const step of stepsOf(line)) step.line = line;
  }

// Okabe and Ito's colours, as in the figures. Red and green are left to the steps.
const COLOURS = ["#0072B2", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#8C6D31", "#7A4FB5"];

const colourOf = (name) => COLOURS[site.gpus.indexOf(gpus.get(name)) % COLOURS.length];
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Make an element. Strings among its children become text, never markup. */
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const div = (className, ...children) => element("div", { className }, children);
const cell = (...children) => element("div", {}, children);
const note = (...children) => div("note", children);
const warning = (text) => text && div("caveat", text);
const row = (kind, ...cells) => element("li", { className: `row ${kind}` }, cells);

// All that a view shows is in the address, by name, so that a link outlives the next build.
const address = () => new URLSearchParams(location.hash.slice(1));

/** Give the current address with some entries replaced. An empty value removes its entry. */
function addressWith(changes, entries = address()) {
  for (const [key, values] of Object.entries(changes)) {
    entries.delete(key);
    for (const value of [values].flat().filter(Boolean)) entries.append(key, value);
  }
  return `#${entries}`.replaceAll("%2F", "/").replaceAll("%3A", ":");
}

function go(changes) {
  location.hash = addressWith(changes);
}

const link = (text, changes, properties) =>
  element("a", { href: addressWith(changes), ...properties }, text);

function menu(label, options, chosen, onChoice) {
  const made = options.map(([value, text]) => new Option(text, value, false, value === chosen));
  const onchange = (event) => onChoice(event.target.value);
  return element("select", { id: `choose ${label}`, ariaLabel: label, onchange }, made);
}

/** Let a long name break after a slash, and not inside a number. */
const breakable = (name) => name.split(/(?<=\/)/).map((part) => [part, element("wbr")]);

function caseLink(name) {
  const href = addressWith({ case: name }, new URLSearchParams());
  return element("a", { className: "case", href }, breakable(name));
}

function lineName(line) {
  const isRetimed = line.case.lines.some((other) => other !== line && other.gpu === line.gpu);
  return isRetimed ? `${line.gpu}, timer=${line.timer || "none"}` : line.gpu;
}

function gpuLabel(name, text = name) {
  return element("span", { className: "gpu", style: `--colour: ${colourOf(name)}` }, text);
}

const lineLabel = (line) => gpuLabel(line.gpu, lineName(line));

function percent(ratio) {
  const digits = { signDisplay: "always", minimumFractionDigits: 1, maximumFractionDigits: 1 };
  return (ratio - 1).toLocaleString("en", { style: "percent", ...digits }).replace("-", "−");
}

const changeLabel = ({ ratio, word, tone }) =>
  div(`change ${tone}`, element("b", {}, percent(ratio)), " ", word);
const levels = (change) => div("levels", `${change.old} → ${change.new}`);

function hashLink(text, href) {
  const code = element("code", {}, text);
  return href ? element("a", { href, rel: "noreferrer" }, code) : code;
}

function commitLabel(place) {
  const commit = site.commits[place];
  return [hashLink(commit.label, commit.url), ` ${commit.subject}`];
}

/** Name one commit only where no other can be the step's cause. */
function cause(step) {
  const [before, after] = [site.commits[step.before], site.commits[step.after]];
  const date = element("span", { className: "note date" }, after.date);
  if (step.isOne) return cell(hashLink(after.label, step.url), ` ${after.subject} `, date);
  const range = hashLink(`${before.label}..${after.label}`, step.url);
  return cell(range, after.subject && ` up to “${after.subject}”`, " ", date);
}

function caveat(step) {
  const words = step.isExcused ? "Not counted, since the card or host changed too" : "";
  const doubt = !step.isSharp && "Close to the noise, so its place may be off by a few commits";
  return [warning([words, step.note].filter(Boolean).join(": ")), warning(doubt), step.kernels && note(step.kernels)];
}
