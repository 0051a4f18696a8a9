// Keeps a run's page live: it follows the log, and brings the rest up to date without disturbing the reader.

/** @typedef {{ text: string, next: number, revision: number, settled: boolean }} Log */
/** @typedef {HTMLInputElement | HTMLTextAreaElement} Field */

const LONGEST_RETRY_MS = 10_000;
/** Longer than the server waits, so that only a dead connection reaches it. */
const REQUEST_TIMEOUT_MS = 45_000;

const run = required("run");
const log = required("log");
const connection = required("connection");

class Refused extends Error {}

keepDrafts();
log.scrollTop = log.scrollHeight;
void follow();

/** Asks for news until the run has ended and its log is whole. After a fault it goes on where it was. */
async function follow() {
  let failures = 0;
  for (;;) {
    await untilVisible();
    try {
      if (!(await takeNews(failures === 0))) return say("");
      failures = 0;
      say("");
    } catch (error) {
      if (error instanceof Refused) return warn(error.message);
      if (document.hidden) continue;
      say("The connection is lost. Trying again…");
      await sleep(Math.min(250 * 2 ** failures++, LONGEST_RETRY_MS));
    }
  }
}

/**
 * @param {boolean} mayWait whether the server may hold the request until something happens
 * @returns {Promise<boolean>} whether more can come
 */
async function takeNews(mayWait) {
  const canChange = "canChange" in run.dataset;
  const query = new URLSearchParams({ after: log.dataset.next ?? "0", settled: run.dataset.settled ?? "" });
  if (mayWait && canChange) query.set("revision", run.dataset.revision ?? "");
  /** @type {Log} */
  const news = JSON.parse(await get(`${run.dataset.url}/follow?${query}`));
  const hasMoved = String(news.next) !== log.dataset.next;
  append(news);
  // A hold or a fault that makes the run wait changes `settled` alone. So does a log with more to read.
  const waitsDifferently = !hasMoved && String(news.settled) !== run.dataset.settled;
  if (waitsDifferently || String(news.revision) !== run.dataset.revision) await refresh();
  return canChange || hasMoved;
}

/** @param {Log} news */
function append(news) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  if (news.text) log.append(news.text);
  log.dataset.next = String(news.next);
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
}

async function refresh() {
  const query = new URLSearchParams(location.search);
  query.set("log", "omit");
  const page = new DOMParser().parseFromString(await get(`${run.dataset.url}?${query}`), "text/html");
  const fresh = page.getElementById("run");
  if (!fresh) throw new Error("the reply is not a run's page");
  const typed = draftFields().filter((field) => field.value.trim() !== "");
  morph(run, fresh);
  document.title = page.title;
  const orphans = typed.filter((field) => !field.isConnected).map((field) => field.value);
  if (orphans.length > 0) warn("The run has changed, and a form is gone. You had typed:", orphans);
}

/**
 * Makes `old` like `fresh` in place, so that focus, typed text, open folds and scroll positions stay as they are.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!old.matches("[data-keep], [data-draft]")) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

/**
 * Never moves a node that stays, since that would take its focus.
 * @param {Element} old
 * @param {Element} fresh
 */
function morphChildren(old, fresh) {
  const wanted = [...fresh.childNodes];
  const [oldIds, wantedIds] = [new Set([...old.childNodes].map(idOf)), new Set(wanted.map(idOf))];
  // Only the reply to a form has its refusal, which should stay in view.
  const rest = [...old.childNodes].filter((node) => !(node instanceof Element && node.id === "refusal")).reverse();
  for (const node of wanted) {
    const id = idOf(node);
    /** @param {Node} next */
    const isInTheWay = (next) => (id && oldIds.has(id) ? idOf(next) !== id : !wantedIds.has(idOf(next)));
    while (rest.length > 0 && isInTheWay(rest[rest.length - 1])) rest.pop()?.remove();
    const next = rest.at(-1);
    if (next && idOf(next) === id && next.nodeName === node.nodeName) {
      morph(next, node);
      rest.pop();
    } else {
      old.insertBefore(node, next ?? null);
    }
  }
  for (const node of rest) node.remove();
}

/** @param {Node} node */
function idOf(node) {
  return (node instanceof Element && node.getAttribute("id")) || "";
}

/** Sending one form loads the page anew, which must not empty the others. */
function keepDrafts() {
  /** @param {Field} field */
  const key = (field) => `${required("person").textContent} ${run.dataset.url} ${field.id}`;
  try {
    for (const field of draftFields()) field.value ||= sessionStorage.getItem(key(field)) ?? "";
  } catch {
    return; // The browser forbids storage.
  }
  run.addEventListener("input", (event) => {
    const field = draftFields().find((field) => field === event.target);
    if (field) sessionStorage.setItem(key(field), field.value);
  });
}

function draftFields() {
  return [.../** @type {NodeListOf<Field>} */ (run.querySelectorAll("[data-draft]"))];
}

/**
 * A hidden tab gives its connection up, because a browser allows a site only a few.
 * @param {string} url
 */
async function get(url) {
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

async function untilVisible() {
  while (document.hidden) {
    await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
  }
}

/** @param {string} text */
function say(text) {
  if (connection.textContent !== text) connection.textContent = text;
}

/**
 * @param {string} message
 * @param {string[]} quotes
 */
function warn(message, quotes = []) {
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
function required(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
