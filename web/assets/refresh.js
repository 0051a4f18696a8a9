// Brings a run's page up to date from the server, and loses nothing that the reader typed.

import { morph } from "./morph.js";

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

/** Longer than the server waits, so that only a dead connection reaches it. */
const REQUEST_TIMEOUT_MS = 45_000;

export const run = required("run");

export class Refused extends Error {}

let newestRefresh = 0;

keepDrafts();

/** @param {boolean} isAskedFor the reader changed the filter, so folds open anew and forms may go without a word */
export async function refresh(isAskedFor = false) {
  const number = ++newestRefresh;
  const page = await load(new URLSearchParams(location.search));
  const fresh = page.getElementById("run");
  if (!fresh) throw new Error("the reply is not a run's page");
  if (number !== newestRefresh) return;
  const typed = draftFields().filter((field) => field.value.trim() !== "");
  morph(run, fresh, isAskedFor);
  restoreDrafts();
  document.title = page.title;
  const orphans = typed.filter((field) => !field.isConnected).map((field) => field.value);
  if (orphans.length > 0 && !isAskedFor) warn("The run has changed, and a form is gone. You had typed:", orphans);
}

/**
 * The run's page for a query, without its log.
 * @param {URLSearchParams} query
 */
export async function load(query) {
  query.set("log", "omit");
  return new DOMParser().parseFromString(await get(`${run.dataset.url}?${query}`), "text/html");
}

/** Sending one form loads the page anew, which must not empty the others. */
function keepDrafts() {
  restoreDrafts();
  run.addEventListener("input", (event) => {
    const field = draftFields().find((field) => field === event.target);
    if (field) withStorage((storage) => storage.setItem(draftKey(field), field.value));
  });
  // A refusal brings the text back by itself.
  run.addEventListener("submit", (event) => {
    const sent = draftFields().filter((field) => field.form === event.target);
    withStorage((storage) => sent.forEach((field) => storage.removeItem(draftKey(field))));
  });
}

function restoreDrafts() {
  withStorage((storage) => draftFields().forEach((field) => (field.value ||= storage.getItem(draftKey(field)) ?? "")));
}

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    // The browser forbids storage.
  }
}

/** @param {Field} field */
function draftKey(field) {
  return `${required("person").textContent} ${run.dataset.url} ${field.id}`;
}

function draftFields() {
  return [.../** @type {NodeListOf<Field>} */ (run.querySelectorAll("[data-draft]"))];
}

/**
 * A hidden tab gives its connection up, because a browser allows a site only a few.
 * @param {string} url
 */
export async function get(url) {
  const request = new AbortController();
  const abort = () => request.abort();
  const timer = setTimeout(abort, REQUEST_TIMEOUT_MS);
  document.addEventListener("visibilitychange", abort);
  try {
    const response = await fetch(url, { redirect: "manual", signal: request.signal });
    if (response.type === "opaqueredirect" || [401, 403, 404].includes(response.status)) {
      throw new Refused("This page no longer follows the run, since you were signed out or lost access. Reload it.");
    }
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await response.text();
  } finally {
    clearTimeout(timer);
    document.removeEventListener("visibilitychange", abort);
  }
}

/**
 * @param {string} message
 * @param {string[]} quotes
 */
export function warn(message, quotes = []) {
  const content = element("div", element("p", message), ...quotes.map((quote) => element("pre", quote)));
  const notice = element("div", content);
  notice.className = "notice info first";
  notice.setAttribute("role", "alert");
  run.after(notice);
}

/**
 * @param {string} name
 * @param {...(Node | string)} children
 */
function element(name, ...children) {
  const made = document.createElement(name);
  made.append(...children);
  return made;
}

/** @param {string} id */
export function required(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}
