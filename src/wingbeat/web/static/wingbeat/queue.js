// One key a verdict. The next clips are loaded beforehand, and verdicts are saved behind, in order.

import { ask, base, similarTo } from "./asking.js";

const byId = (id) => document.getElementById(id);
const label = new URLSearchParams(location.search).get("label");
const LOADED_AHEAD = 3;
const waiting = [];
const answered = [];
let [saving, unsaved, done, playing, shownS] = [Promise.resolve(), 0, 0, null, [0, 1]];
let isLoaded = false;

const address = (item, file, [start, end]) => `${base}recordings/${item.recording}/${file}?start=${start}&length=${end - start}`;
const percent = (seconds) => `${(100 * seconds) / (shownS[1] - shownS[0])}%`;

function complain(words) {
  Object.assign(byId("trouble"), { hidden: !words, textContent: words });
}

function media(item, span) {
  if (!item[`${span}Media`]) {
    const picture = Object.assign(new Image(), { src: address(item, "picture.png", item[span]), alt: "Scalogram of the clip" });
    const sound = Object.assign(new Audio(), { preload: "auto", src: address(item, "clip.wav", item[span]) });
    sound.onerror = () => item === waiting[0] && complain("This recording cannot be read. Is its disk plugged in?");
    item[`${span}Media`] = { picture, sound };
  }
  return item[`${span}Media`];
}

function play(span = "near_s") {
  const item = waiting[0];
  const { picture, sound } = media(item, span);
  playing?.pause();
  [playing, shownS] = [sound, item[span]];
  byId("shown").firstElementChild.replaceWith(picture);
  Object.assign(byId("marked").style, { left: percent(item.span_s[0] - shownS[0]), width: percent(item.span_s[1] - item.span_s[0]) });
  sound.currentTime = 0;
  sound.play().catch(() => {}); // a browser plays nothing before the first key
}

function show() {
  const item = waiting[0];
  playing?.pause();
  byId("done").textContent = `${done} answered`;
  byId("other").hidden = true;
  byId("question").hidden = !item;
  byId("finished").hidden = Boolean(item) || !isLoaded || unsaved > 0;
  byId("loading").hidden = Boolean(item) || !byId("finished").hidden;
  if (!item) return;
  const when = item.time?.slice(0, 19).replace("T", " ") ?? "time unknown";
  byId("about").textContent = `${item.site} · ${when} · ${item.file.split(/[/\\]/).pop()} at ${item.span_s[0].toFixed(1)} s`;
  byId("score").textContent = item.score === null ? "" : `${location.pathname.includes("/similar/") ? "Likeness" : "Score"} ${item.score.toFixed(2)}`;
  byId("question").dataset.item = item.id;
  play();
  for (const next of waiting.slice(1, 1 + LOADED_AHEAD)) media(next, "near_s");
}

async function refill() {
  const fresh = await ask(`items${location.search}`);
  const [known, wasEmpty] = [new Set([...waiting, ...answered].map((item) => item.id)), !waiting.length];
  waiting.push(...fresh.items.filter((item) => !known.has(item.id)));
  if (!isLoaded) done = fresh.done;
  isLoaded = true;
  if (wasEmpty) show();
}

function later(work, onFailure = () => {}) {
  unsaved++;
  saving = saving.then(work).catch((error) => { onFailure(); complain(`${error.message} That was not saved.`); }).then(async () => {
    if (--unsaved === 0 && waiting.length <= LOADED_AHEAD + 1) await refill().catch((error) => complain(error.message));
  });
}

function putBack(item) {
  if (!answered.includes(item)) return;
  answered.splice(answered.indexOf(item), 1);
  waiting.unshift(item);
  done--;
  show();
}

function answer(said, instead = "") {
  const item = waiting.shift();
  answered.push(item);
  done++;
  complain("");
  later(async () => { item.saved = (await ask(`${base}judge`, { item: item.item, answer: said, instead })).id; }, () => putBack(item));
  item.near_sMedia.sound.pause();
  item.near_sMedia = item.wide_sMedia = null; // a browser keeps only so many players
  show();
}

function undo() {
  const item = answered.at(-1);
  if (!item) return;
  putBack(item);
  later(() => item.saved && ask(`${base}withdraw`, { id: item.saved }).then(() => { item.saved = null; }));
}

const go = (where) => saving.then(() => location.assign(where));
const actions = {
  y: () => answer("yes"),
  n: () => answer("no"),
  u: () => answer("unsure"),
  o: () => { byId("other").hidden = false; byId("instead").select(); },
  z: undo,
  " ": () => play(),
  c: () => play("wide_s"),
  s: () => go(similarTo(waiting[0].recording, label, waiting[0].span_s)),
  d: () => go(`${base}recordings/${waiting[0].recording}/?at=${waiting[0].span_s[0]}`),
};

for (const button of document.querySelectorAll("[data-key]")) button.onclick = ({ detail }) => { if (detail) button.blur(); actions[button.dataset.key](); };
document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") byId("other").hidden = true;
  const isTaken = event.target.closest(key === " " ? "input, button, a" : "input");
  const isOffered = document.querySelector(`[data-key="${CSS.escape(key)}"]`) && (waiting.length || key === "z");
  if (!isOffered || isTaken || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  actions[key]();
});
byId("other").onsubmit = (event) => { event.preventDefault(); byId("instead").blur(); answer("other", byId("instead").value); };
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
(function follow() {
  byId("playhead").style.left = `${playing?.duration ? (100 * playing.currentTime) / playing.duration : 0}%`;
  requestAnimationFrame(follow);
})();
refill().catch((error) => { byId("loading").hidden = true; complain(error.message); });
