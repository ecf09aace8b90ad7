// Drawing labels on the viewer's picture, or with the keyboard in the table below it.

import { ask, base, similarTo } from "./asking.js";
import { element, facts, head, stage, view } from "./viewer.js";

const byId = (id) => document.getElementById(id);
const [BACKGROUND, EDGE_PIXELS] = ["background", 7];
const layer = stage.appendChild(element("div"));
const shortName = (label) => (/ .*_/.test(label) ? label.split("_").pop() : label);
const secondsAt = ({ clientX }) => view.startS + ((clientX - stage.getBoundingClientRect().left) / stage.clientWidth) * view.lengthS;
let labels = facts.labels;
let drag = null;

function drawBoxes() {
  layer.replaceChildren(...labels.map((own) => {
    const [left, width] = [own.start_s - view.startS, own.end_s - own.start_s].map((s) => `${(100 * s) / view.lengthS}%`);
    const box = Object.assign(element("div", "", { left, width }), { own, className: own.label === BACKGROUND ? "drawn background" : "drawn" });
    box.append(element("span", shortName(own.label)));
    return box;
  }));
}

function row(own) {
  const cells = [element("td", shortName(own.label)), element("td"), element("td"), element("td")];
  ["start_s", "end_s"].forEach((edge, place) => {
    const input = Object.assign(element("input"), { type: "number", step: "any", value: own[edge], ariaLabel: edge === "start_s" ? "Start" : "End" });
    input.onchange = () => save({ ...own, [edge]: input.valueAsNumber });
    cells[1 + place].append(input);
  });
  cells[3].append(Object.assign(element("button", "Delete"), { className: "link", onclick: () => change(own.id, `${base}withdraw`, { id: own.id }) }));
  if (facts.has_embeddings && own.label !== BACKGROUND) {
    cells[3].append(Object.assign(element("a", "Similar"), { href: similarTo(own.recording, own.label, [own.start_s, own.end_s]) }));
  }
  const made = element("tr");
  made.append(...cells);
  return made;
}

function drawAll() {
  labels = facts.labels.map((own) => ({ ...own })).sort((one, other) => one.start_s - other.start_s);
  byId("labels").replaceChildren(...labels.map(row));
  drawBoxes();
}

async function change(id, address, form) {
  try {
    const kept = await ask(address, form);
    facts.labels = [...facts.labels.filter((own) => own.id !== id), kept].filter((own) => own.answer === "drawn");
    byId("problem").hidden = true;
  } catch (error) {
    Object.assign(byId("problem"), { hidden: false, textContent: `${error.message} That was not saved.` });
  }
  drawAll();
}

const save = ({ id = "", label, start_s, end_s }) => change(id, "draw", { id, label, start_s, end_s });

stage.onpointerdown = (event) => {
  const [box, atS] = [event.target.closest(".drawn"), secondsAt(event)];
  const own = box?.own ?? { label: byId("name").value, start_s: atS, end_s: atS };
  const isNear = (edge) => (Math.abs(own[edge] - atS) / view.lengthS) * stage.clientWidth < EDGE_PIXELS;
  const edge = ["end_s", "start_s"].find(isNear);
  drag = { own, atS, x: event.clientX, before: { ...own }, edges: edge ? [edge] : ["start_s", "end_s"], hasMoved: false };
  stage.setPointerCapture(event.pointerId);
};
stage.onpointermove = (event) => {
  if (!drag || !(drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 4)) return;
  const moved = { ...drag.before };
  for (const edge of drag.edges) moved[edge] += secondsAt(event) - drag.atS;
  [drag.own.start_s, drag.own.end_s] = [moved.start_s, moved.end_s].sort((one, other) => one - other);
  if (!labels.includes(drag.own)) labels.push(drag.own);
  drawBoxes();
};
stage.onpointerup = () => {
  if (drag?.hasMoved) save(drag.own);
  drag = null;
};
byId("add").onclick = () => save({ label: byId("name").value, start_s: head(), end_s: head() + 1 / facts.slowed });
byId("rest").onclick = async () => {
  let [fromS, lastS] = [view.startS, view.startS + view.lengthS];
  for (const own of [...labels, { start_s: lastS, end_s: lastS }]) {
    const toS = Math.min(own.start_s, lastS);
    if (toS - fromS > 0.2 / facts.slowed) await save({ label: BACKGROUND, start_s: fromS, end_s: toS });
    fromS = Math.max(fromS, own.end_s);
  }
};
stage.addEventListener("moved", drawBoxes);
drawAll();
