// Requests. Each has a name of its own, which a retry repeats, so that none takes effect twice.

import { $, say } from "./dom.js";

const PATIENCE = 20;
const NO_REPLY = "The server did not answer, so this may not be saved. Try again: nothing is ever saved twice.";
const GONE = "The server has stopped, so nothing more can be saved. Your saved answers are kept. If it is started again, this page carries on.";

export let finished = false;
let onFinish;

function heed(response) {
  if (finished || !response.headers.has("Labelling-Finished")) return;
  finished = true;
  onFinish();
}

// A hidden tab asks too: once labelling has finished, the server stays only a few seconds.
export async function watch(finish) {
  onFinish = finish;
  while (!finished) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    const response = await fetch("../pulse").catch(() => null);
    if (response) heed(response);
    const text = response?.ok || finished ? "" : GONE;
    if (text !== $("gone").textContent) say("gone", text);
  }
}

export const busy = () => document.body.getAttribute("aria-busy") === "true";
export const complain = (message) => say("error", message);

export async function post(action, body, seconds = PATIENCE) {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), seconds * 1000);
  try {
    const headers = { "Content-Type": "application/json" };
    const response = await fetch(action, { method: "POST", headers, body: JSON.stringify(body), signal: abort.signal });
    heed(response);
    return await response.json();
  } catch {
    return { error: NO_REPLY, lost: true };
  } finally {
    clearTimeout(timer);
  }
}

async function awaited(action, body, { doing = "Waiting for the server", seconds }) {
  let waited = 0;
  const ticker = setInterval(() => say("waiting", `${doing}… ${++waited} s`), 1000);
  const reply = await post(action, body, seconds);
  clearInterval(ticker);
  say("waiting", "");
  return reply;
}

function agreed(warning) {
  $("warning-text").textContent = warning;
  $("warning").returnValue = "";
  $("warning").showModal();
  return new Promise((resolve) => {
    $("warning").onclose = () => resolve($("warning").returnValue === "yes");
  });
}

let unanswered = null;
const newName = () => crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

// The reply, or null if the person chose not to go through with it.
export async function request(action, body, options = {}) {
  const what = JSON.stringify([action, body]);
  const named = { ...body, request: unanswered?.what === what ? unanswered.name : newName() };
  let reply = await awaited(action, named, options);
  if (reply.confirm) reply = (await agreed(reply.error)) ? await awaited(action, { ...named, confirmed: true }, options) : null;
  unanswered = reply?.lost ? { what, name: named.request } : null;
  return reply;
}
