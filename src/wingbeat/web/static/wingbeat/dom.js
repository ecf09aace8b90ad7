// Small helpers for finding and making the parts of a page.

export const byId = (id) => document.getElementById(id);
export const percent = (share) => `${100 * share}%`;
export const hasModifier = (event) => event.ctrlKey || event.metaKey || event.altKey;

// Children that are strings become text, never markup.
export function element(tag, { style = {}, ...properties } = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  made.append(...children);
  return made;
}

// An empty message hides the note.
export function showNote(id, message) {
  byId(id).textContent = message;
  byId(id).hidden = !message;
}
