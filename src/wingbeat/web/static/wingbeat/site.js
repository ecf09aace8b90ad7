// What every page does: confirming, copying, one sound at a time, and staying up to date.

const REFRESH_MS = 600;
// A slow page is asked for less often, so that an open tab takes little of the server.
const PAUSE_PER_MS_WAITED = 25;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async ({ target }) => {
  if (!target.dataset.copy) return;
  getSelection().selectAllChildren(target.previousElementSibling);
  // Without HTTPS there is no clipboard, and the text is left selected.
  await navigator.clipboard?.writeText(target.dataset.copy);
  target.textContent = navigator.clipboard ? "Copied" : "Selected";
});

document.addEventListener("play", ({ target }) => {
  for (const sound of document.querySelectorAll("audio")) if (sound !== target) sound.pause();
}, true);

for (const field of document.querySelectorAll("[data-own-zone]")) {
  field.value ||= Intl.DateTimeFormat().resolvedOptions().timeZone;
}

const live = document.querySelector("[data-live]");
let shownHtml = live?.innerHTML;

function isInUse() {
  const playing = [...live.querySelectorAll("audio")].some((sound) => !sound.paused);
  const selecting = !getSelection().isCollapsed;
  return document.hidden || playing || selecting || live.querySelector(":focus-visible");
}

async function replaceLivePart() {
  const response = await fetch(location.href);
  if (!response.ok) return;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const fresh = page.querySelector("[data-live]");
  if (!fresh || fresh.innerHTML === shownHtml || isInUse()) return;
  shownHtml = fresh.innerHTML;
  live.replaceChildren(...fresh.childNodes);
}

async function refresh() {
  const startedMs = performance.now();
  try {
    if (!isInUse()) await replaceLivePart();
  } catch {
    // The server may be restarting.
  }
  const pauseMs = Math.min(PAUSE_PER_MS_WAITED * (performance.now() - startedMs), 20_000);
  setTimeout(refresh, Math.max(REFRESH_MS, pauseMs));
}

if (live) setTimeout(refresh, REFRESH_MS);
