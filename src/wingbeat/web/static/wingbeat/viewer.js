// One recording: a window onto its scalogram, with its events and a playhead.
// The server draws and cuts one window at a time, so recordings of any length open at once.

const byId = (id) => document.getElementById(id);
export const facts = JSON.parse(byId("viewer-facts").textContent);
export const [sound, stage] = [byId("sound"), byId("stage")];
const longestS = Math.min(facts.longest_s, facts.duration_s);
const shortestS = Math.min(0.5 / facts.slowed, longestS);
export const view = { startS: 0, lengthS: Math.min(30 / facts.slowed, longestS) };
let headS = 0;
let isPlaying = false;
export const head = () => headS;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const percent = (share) => `${100 * share}%`;
const shareOf = (seconds) => (seconds - view.startS) / view.lengthS;
const address = (file) => `${file}?start=${view.startS.toFixed(4)}&length=${view.lengthS.toFixed(4)}`;

function clock(seconds, decimals = 1) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

export function element(tag, text = "", style = {}) {
  const made = document.createElement(tag);
  made.textContent = text;
  Object.assign(made.style, style);
  return made;
}

function drawFrequencies() {
  const [lowHz, highHz] = facts.band_hz;
  for (const hz of [10, 100, 1e3, 1e4, 1e5].flatMap((decade) => [decade, 2 * decade, 5 * decade])) {
    const share = Math.log(hz / lowHz) / Math.log(highHz / lowHz);
    const text = hz < 1000 ? `${hz} Hz` : `${hz / 1000} kHz`;
    if (share >= 0 && share <= 1) byId("frequencies").append(element("span", text, { bottom: percent(share) }));
  }
}

function drawTimes() {
  const roughS = view.lengthS / Math.max(2, stage.clientWidth / 110);
  const stepS = [0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 30, 60, 120].find((s) => s >= roughS) ?? 300;
  const decimals = Math.max(0, -Math.floor(Math.log10(stepS)));
  const ticks = [];
  for (let n = Math.ceil(view.startS / stepS); shareOf(n * stepS) < 0.96; n++) {
    ticks.push(element("span", clock(n * stepS, decimals), { left: percent(shareOf(n * stepS)) }));
  }
  byId("times").replaceChildren(...ticks);
}

function drawEvents() {
  const laneEndsS = [];
  const boxes = facts.events.filter((e) => shareOf(e.end_s) > 0 && shareOf(e.start_s) < 1).map((event) => {
    const free = laneEndsS.findIndex((endS) => endS <= event.start_s);
    const lane = free < 0 ? laneEndsS.length : free;
    laneEndsS[lane] = event.end_s;
    const [left, right] = [event.start_s, event.end_s].map((s) => clamp(shareOf(s), 0, 1));
    const box = element("div", "", { left: percent(left), width: percent(right - left), top: `${22 * lane}px` });
    box.className = "event";
    box.title = `${event.label} ${event.score.toFixed(2)}`;
    box.append(element("span", box.title));
    return box;
  });
  byId("boxes").replaceChildren(...boxes);
}

function drawOverview() {
  const canvas = byId("overview").firstElementChild;
  const [pen, scale] = [canvas.getContext("2d"), canvas.width / facts.duration_s];
  pen.fillStyle = getComputedStyle(canvas).color;
  for (const e of facts.events) pen.fillRect(e.start_s * scale, 0, Math.max(2, (e.end_s - e.start_s) * scale), 1);
}

function drawHead() {
  byId("playhead").style.left = percent(shareOf(headS));
  byId("position").textContent = `${clock(headS, facts.slowed > 1 ? 2 : 1)} of ${clock(facts.duration_s)}`;
}

function listEvents() {
  for (const event of facts.events) {
    const [row, button] = [element("tr"), element("button", clock(event.start_s))];
    button.className = "link";
    button.onclick = () => { goTo(event.start_s); setPlaying(true); stage.scrollIntoView({ block: "nearest" }); };
    const figures = [`${(event.end_s - event.start_s).toFixed(2)} s`, event.score.toFixed(2)];
    row.append(element("td"), element("td", event.label), ...figures.map((text) => Object.assign(element("td", text), { className: "number" })));
    row.firstChild.append(button);
    byId("events").append(row);
  }
}

function show(startS, lengthS = view.lengthS) {
  view.lengthS = clamp(lengthS, shortestS, longestS);
  view.startS = clamp(startS, 0, facts.duration_s - view.lengthS);
  byId("trouble").hidden = true;
  byId("picture").src = address("picture.png");
  sound.src = address("clip.wav");
  Object.assign(byId("window").style, { left: percent(view.startS / facts.duration_s), width: percent(view.lengthS / facts.duration_s) });
  drawTimes();
  drawEvents();
  stage.dispatchEvent(new Event("moved"));
  seek(shareOf(headS) >= 0 && shareOf(headS) < 1 ? headS : view.startS);
  if (isPlaying) setPlaying(true);
}

function seek(seconds) {
  headS = seconds;
  sound.currentTime = (seconds - view.startS) * facts.slowed;
  drawHead();
}

function goTo(seconds) {
  if (shareOf(seconds) < 0 || shareOf(seconds) > 0.9) show(seconds - view.lengthS / 4);
  seek(seconds);
}

function setPlaying(wanted) {
  isPlaying = wanted;
  byId("play").textContent = wanted ? "Pause" : "Play";
  // Moving the window interrupts a start, which is no fault.
  if (wanted) sound.play().catch((error) => error.name === "AbortError" || setPlaying(false));
  else sound.pause();
}

function follow() {
  if (isPlaying && sound.readyState > 1) {
    headS = view.startS + sound.currentTime / facts.slowed;
    drawHead();
  }
  requestAnimationFrame(follow);
}

function zoom(factor, aboutS = headS) {
  const lengthS = clamp(view.lengthS * factor, shortestS, longestS);
  show(aboutS - shareOf(aboutS) * lengthS, lengthS);
}

const jump = (event) => event && goTo(event.start_s);
const actions = {
  play: () => setPlaying(!isPlaying),
  earlier: () => show(view.startS - view.lengthS / 2),
  later: () => show(view.startS + view.lengthS / 2),
  zoomIn: () => zoom(0.5),
  zoomOut: () => zoom(2),
  next: () => jump(facts.events.find((event) => event.start_s > headS + 0.01)),
  previous: () => jump(facts.events.findLast((event) => event.start_s < headS - 0.01)),
};
const keys = { " ": "play", ArrowLeft: "earlier", ArrowRight: "later", "+": "zoomIn", "=": "zoomIn", "-": "zoomOut", n: "next", p: "previous" };

function pointedShare({ clientX, currentTarget }) {
  const { left, width } = currentTarget.getBoundingClientRect();
  return clamp((clientX - left) / width, 0, 1);
}

for (const button of document.querySelectorAll("[data-do]")) button.onclick = actions[button.dataset.do];
document.addEventListener("keydown", (event) => {
  const isTaken = event.target.closest(event.key === " " ? "input, select, textarea, button" : "input, select, textarea");
  if (!keys[event.key] || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[keys[event.key]]();
});
stage.onclick = (event) => seek(view.startS + pointedShare(event) * view.lengthS);
stage.ondblclick = () => zoom(0.5);
byId("overview").onclick = (event) => goTo(pointedShare(event) * facts.duration_s);
sound.onended = () => {
  const endS = view.startS + view.lengthS;
  const isLast = endS >= facts.duration_s - 0.001;
  if (isLast) setPlaying(false);
  headS = isLast ? 0 : endS;
  show(headS);
};
sound.onerror = byId("picture").onerror = () => { byId("trouble").hidden = false; };
addEventListener("resize", drawTimes);

drawFrequencies();
drawOverview();
listEvents();
headS = clamp(Number(new URLSearchParams(location.search).get("at")) || 0, 0, facts.duration_s);
show(headS - view.lengthS / 4);
follow();
