// Keeps a run's page live: it follows the log, and brings the rest up to date without disturbing the reader.

import { Refused, get, refresh, required, run, warn } from "./refresh.js";

/** @typedef {{ text: string, next: number, revision: number, settled: boolean }} Log */

const LONGEST_RETRY_MS = 10_000;
const SHORTEST_PAUSE_MS = 500;
/** The pause between two looks at an apply's progress, as a multiple of what one costs. */
const PAUSE_FACTOR = 4;
const NEWER_PLAN_POLL_MS = 1500;

const log = required("log");
const connection = required("connection");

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
  if (waitsDifferently || String(news.revision) !== run.dataset.revision) {
    await refresh();
  } else if (hasMoved && required("status").dataset.status === "applying") {
    const start = performance.now();
    await refresh();
    await sleep(Math.max(SHORTEST_PAUSE_MS, PAUSE_FACTOR * (performance.now() - start)));
  } else if (awaitsNewerPlan()) {
    await sleep(NEWER_PLAN_POLL_MS);
    await refresh();
  }
  return canChange || hasMoved || awaitsNewerPlan();
}

function awaitsNewerPlan() {
  return run.querySelector("#comparison[data-pending]") !== null;
}

/** @param {Log} news */
function append(news) {
  const wasAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 24;
  if (news.text) log.append(news.text);
  log.dataset.next = String(news.next);
  if (wasAtEnd) log.scrollTop = log.scrollHeight;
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

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
