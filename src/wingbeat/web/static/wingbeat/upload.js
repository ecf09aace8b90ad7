// Sends dropped, chosen or newly recorded files, two at a time, and shows what became of each.

import { byId, element } from "./dom.js";
import { startRecording } from "./recorder.js";

const AT_ONCE = 2;
const form = byId("upload");
const waiting = [];
const failed = [];
const totals = { files: 0, ended: 0, added: 0, bytes: 0, sentBytes: 0 };
let active = 0;

function add(file, path, source = byId("source").value) {
  waiting.push({ file, path, source });
  totals.files += 1;
  totals.bytes += file.size;
  sendWaiting();
}

function sendWaiting() {
  while (active < AT_ONCE && waiting.length) {
    active += 1;
    send(waiting.shift()).finally(() => {
      active -= 1;
      totals.ended += 1;
      sendWaiting();
    });
  }
  byId("uploads").hidden = false;
  byId("again").hidden = !failed.length;
  byId("tally").textContent = active
    ? `Sending: ${totals.ended} of ${totals.files} files done`
    : `Finished: ${totals.added} new recording${totals.added === 1 ? "" : "s"}`;
}

function addProgress(bytes) {
  totals.sentBytes += bytes;
  byId("overall").value = totals.sentBytes / Math.max(1, totals.bytes);
}

// Gives the function that shows the file's outcome in its row.
function addRow(path) {
  const outcome = element("span");
  byId("outcomes").prepend(element("li", { className: "spread line" }, element("span", {}, path), outcome));
  return (text, look = "") => {
    outcome.textContent = text;
    outcome.className = look === "refused" ? "danger" : `pill ${look}`;
  };
}

async function send(job) {
  const showOutcome = addRow(job.path);
  let sentBytes = 0;
  const onShare = (share) => {
    addProgress(share * job.file.size - sentBytes);
    sentBytes = share * job.file.size;
    showOutcome(share < 1 ? `${Math.round(100 * share)}%` : "Storing");
  };
  const isTooLarge = job.file.size > Number(form.dataset.largestBytes);
  const answer = isTooLarge ? null : await post(job, onShare);
  onShare(1);
  if (isTooLarge) return showOutcome("This is over the limit for one file. Split it.", "refused");
  if (answer?.items) return showOutcome(...describe(answer.items));
  failed.push(job);
  showOutcome(answer?.detail ?? "Not sent. Check the connection, and that you are still logged in.", "refused");
}

// fetch() cannot report an upload's progress.
function post({ file, path, source }, onShare) {
  const request = new XMLHttpRequest();
  const body = new FormData(form);
  body.set("source", source);
  body.set("path", path);
  body.set("file", file);
  request.open("POST", location.pathname);
  request.responseType = "json";
  request.upload.onprogress = ({ loaded, total }) => onShare(loaded / total);
  return new Promise((resolve) => {
    request.onloadend = () => resolve(request.response);
    request.send(body);
  });
}

function describe(items) {
  const added = items.filter((item) => item.status === "queued" && !item.repeat).length;
  const refused = items.filter((item) => item.status === "refused");
  totals.added += added;
  if (refused.length && added) return [`${added} added. ${refused[0].cause}`, "refused"];
  if (refused.length) return [refused[0].cause, "refused"];
  if (added) return [added > 1 ? `${added} added` : "Added", "done"];
  return [items.some((item) => item.status !== "skipped") ? "Already here" : "Skipped: not a recording"];
}

async function addEntry(entry) {
  if (entry.isFile) {
    const onError = () => addRow(entry.fullPath)("It cannot be read.", "refused");
    return entry.file((file) => add(file, entry.fullPath.slice(1)), onError);
  }
  const reader = entry.createReader();
  // A folder's entries come a hundred at a time.
  while (true) {
    const children = await new Promise((resolve) => reader.readEntries(resolve));
    if (!children.length) return;
    for (const child of children) await addEntry(child);
  }
}

for (const button of document.querySelectorAll("[data-pick]")) button.onclick = () => byId(button.dataset.pick).click();
for (const input of document.querySelectorAll("input[type=file]")) {
  input.onchange = () => {
    for (const file of input.files) add(file, file.webkitRelativePath || file.name);
    input.value = "";
  };
}
document.ondragover = (event) => {
  event.preventDefault();
  byId("drop").classList.add("over");
};
document.ondragleave = () => byId("drop").classList.remove("over");
document.ondrop = (event) => {
  event.preventDefault();
  byId("drop").classList.remove("over");
  for (const item of [...event.dataTransfer.items].filter(({ kind }) => kind === "file")) {
    const entry = item.webkitGetAsEntry();
    if (entry) addEntry(entry);
    else add(item.getAsFile(), item.getAsFile().name);
  }
};
byId("again").onclick = () => failed.splice(0).forEach((job) => add(job.file, job.path, job.source));

let stopRecording = null;
byId("record").onclick = async ({ target: button }) => {
  if (stopRecording) return stopRecording();
  // Browsers lend the microphone only over HTTPS. A phone's own recorder needs none.
  if (!navigator.mediaDevices) return byId("capture").click();
  try {
    stopRecording = await startRecording(
      (seconds) => { button.textContent = `Stop and send (${seconds} s)`; },
      (file) => {
        stopRecording = null;
        button.textContent = "Record now";
        add(file, file.name);
      },
    );
  } catch {
    byId("uploads").hidden = false;
    addRow("Microphone")("It cannot be used. Allow it in the browser's settings for this site.", "refused");
  }
};
addEventListener("beforeunload", (event) => { if (active || stopRecording) event.preventDefault(); });
