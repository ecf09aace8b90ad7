// Talking to the review's server.

const { url, csrf } = document.getElementById("review").dataset;
export const reviewUrl = url;

// A refusal is thrown as an error, which has the answer's `status`.
export async function request(address, options = {}) {
  const headers = { Accept: "application/json", "X-CSRFToken": csrf };
  const response = await fetch(address, { headers, redirect: "error", ...options }).catch(() => {
    throw new Error("The server cannot be reached, or you were logged out.");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  const error = new Error(refusal.detail ?? `The server answered ${response.status}.`);
  error.status = response.status;
  throw error;
}

export async function post(path, form) {
  const response = await request(reviewUrl + path, { method: "POST", body: new URLSearchParams(form) });
  return response.json();
}

export function similarUrl(recording, label, [start, end]) {
  return `${reviewUrl}queue/similar/?${new URLSearchParams({ label, like: recording, start, end })}`;
}
