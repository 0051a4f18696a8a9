// Quicker reading of a run: keys, search as you type, and links that need no new page. All of it works without.

import { load, refresh, run } from "./refresh.js";

const TYPING_PAUSE_MS = 250;

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => step(1),
  k: () => step(-1),
  s: () => goTo(run.querySelector("#stateful [name=confirm]") ?? run.querySelector("#sign-together [name=reason]")),
  d: () => goTo(document.getElementById("decision")),
  c: () => goTo(document.getElementById("comment-text")),
  "/": () => goTo(run.querySelector("#filter [name=q]")),
  "?": () => goTo(run.querySelector("#keys summary"), true),
};

let typingTimer = 0;

document.documentElement.classList.add("scripted");
revealFragment();
addEventListener("hashchange", revealFragment);

document.addEventListener("keydown", (event) => {
  const field = event.target instanceof HTMLElement && event.target.matches("input, textarea, select") && event.target;
  if (field && event.key === "Escape") {
    // A search field would also be emptied.
    event.preventDefault();
    field.blur();
  }
  if (field || event.ctrlKey || event.metaKey || event.altKey || !Object.hasOwn(KEYS, event.key)) return;
  event.preventDefault();
  KEYS[event.key]();
});

run.addEventListener("input", (event) => {
  const form = event.target instanceof Element && event.target.closest("#filter");
  if (!(form instanceof HTMLFormElement)) return;
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => filter(form), TYPING_PAUSE_MS);
});

run.addEventListener("click", (event) => {
  const link = event.target instanceof Element && event.target.closest("a[href^='?item=']");
  if (!(link instanceof HTMLAnchorElement) || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const item = link.hash.startsWith("#item-") && !("load" in link.dataset) && document.getElementById(link.hash.slice(1));
  if (!item) return;
  event.preventDefault();
  // The rest of the query stays, so that the next refresh shows the same page.
  const query = new URLSearchParams(location.search);
  query.set("item", item.id.replace("item-", ""));
  history.replaceState(null, "", `?${query}${link.hash}`);
  goTo(item.querySelector("summary"), true);
});

// `toggle` does not bubble.
run.addEventListener("toggle", (event) => void fetchBody(event.target), true);

/** @param {HTMLFormElement} form */
function filter(form) {
  const given = [...new FormData(form)].map(([name, value]) => [name, String(value)]).filter(([, value]) => value);
  const query = String(new URLSearchParams(given));
  history.replaceState(null, "", query ? `?${query}` : location.pathname);
  refresh(true).catch(() => form.submit());
}

/**
 * Loads what a large plan left out of its page. If that fails, the link is still there.
 * @param {EventTarget | null} fold
 */
async function fetchBody(fold) {
  const link = fold instanceof HTMLDetailsElement && fold.open && fold.querySelector(":scope > div > p > [data-load]");
  const body = link instanceof HTMLAnchorElement && link.closest("div");
  if (!body) return;
  const page = await load(new URLSearchParams(link.search)).catch(() => null);
  const fresh = page?.getElementById(body.id);
  if (!fresh) return;
  body.replaceChildren(...fresh.childNodes);
  body.dataset.keep = "";
}

/** A fragment alone also finds an entry that is folded, or on another page of its list. */
function revealFragment() {
  const id = location.hash.slice(1);
  const [target, item] = [document.getElementById(id), /^(?:item|line)-([\w-]+)$/.exec(id)?.[1]];
  if (target && item) goTo(target.querySelector("summary"), true);
  else if (target?.matches("details")) goTo(target.querySelector("summary"), true);
  else if (item && new URLSearchParams(location.search).get("item") !== item) location.replace(`?item=${item}#${id}`);
}

/** @param {1 | -1} direction */
function step(direction) {
  const stops = [...run.querySelectorAll("#run-main summary")].filter((summary) => summary.checkVisibility());
  const here = document.activeElement ?? document.body;
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  goTo(stops.filter((stop) => here.compareDocumentPosition(stop) & side).at(direction > 0 ? 0 : -1));
}

/**
 * @param {Element | null | undefined} target
 * @param {boolean} unfold
 */
function goTo(target, unfold = false) {
  if (!(target instanceof HTMLElement)) return;
  for (let fold = target.closest("details"); unfold && fold; fold = fold.parentElement?.closest("details") ?? null) {
    fold.open = true;
  }
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: unfold ? "start" : "center" });
}
