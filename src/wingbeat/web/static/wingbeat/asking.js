// Talking to the review's server.

const { url, csrf } = document.getElementById("review").dataset;
export const base = url;

export async function ask(address, form) {
  const headers = { Accept: "application/json", "X-CSRFToken": csrf };
  const sent = form && { method: "POST", body: new URLSearchParams(form) };
  const answer = await fetch(address, { headers, redirect: "error", ...sent }).catch(() => {
    throw new Error("The server is out of reach, or you were logged out.");
  });
  if (answer.ok) return answer.json();
  throw new Error((await answer.json().catch(() => ({}))).detail ?? `The server answered ${answer.status}.`);
}

export const similarTo = (recording, label, [start, end]) =>
  `${base}queue/similar/?${new URLSearchParams({ label, like: recording, start, end })}`;
