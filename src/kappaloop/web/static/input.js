// Keys and clicks. Typing is never a command, and a double click is one action.

import { $, quoted } from "./dom.js";
import { busy, complain } from "./server.js";

const PAUSE_MS = 2000;
const EARLY_MS = 800;
const DOUBLE_TAP_MS = 400;

let typed = "";
let strayAt = -Infinity;
let earlyAt = -Infinity;
let clickedAt = -Infinity;

export const typing = () => document.activeElement.matches("textarea, select");
const choices = () => [...$("choices").children];

// The start of a number that could go on, as 1 does on a scale to 10.
export function setTyped(text = "") {
  typed = text;
  const whole = choices().some((button) => button.dataset.typed === text);
  $("typed").textContent = text && `${text}… Type the rest${whole ? `, or press Enter for ${text}` : ""}.`;
}

function wordsEnded() {
  if (strayAt > 0) setTyped();
  strayAt = -Infinity;
}

// In another script, and for digits that need Shift, a key counts by its place on the keyboard.
function keyOf(event) {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (typed && key === ",") return ".";
  if (/^([a-z0-9]|[A-Z]\w+)$/.test(key) && key !== "Dead" && key !== "Process") return key;
  if (choices().some((button) => button.dataset.typed.startsWith(typed + key))) return key;
  const [, digit, letter] = /^(?:Digit(\d)|Key([A-Z]))$/.exec(event.code) ?? [];
  if (digit && !event.shiftKey) return digit;
  return letter && !/^[ -~]$/.test(key) ? letter.toLowerCase() : key;
}

function choiceFor(key) {
  if (typed && (key === "Escape" || key === "Backspace")) return () => setTyped();
  const text = key === "Enter" ? typed : typed + key;
  if (!text || (key.length > 1 && key !== "Enter")) return null;
  const open = choices().filter((button) => button.dataset.typed.startsWith(text));
  const whole = open.find((button) => button.dataset.typed === text);
  if (whole && (open.length === 1 || key === "Enter")) return () => (setTyped(), whole.click());
  if (open.length) return () => setTyped(text);
  return typed && /[0-9.]/.test(key) ? () => (setTyped(), complain(`${quoted(text)} is not on the scale.`)) : null;
}

function inDialog(event, key) {
  if ($("warning").open) return key === "y" && !event.repeat && $("confirm").click();
  const rows = [...$("list").querySelectorAll("button:not([hidden])")];
  const move = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1 }[key];
  if (!move) return;
  event.preventDefault();
  rows[rows.indexOf(document.activeElement) + move]?.focus();
}

// Each command is a key, and any button that names that key in `data-key`.
export function listen(commands) {
  for (const button of document.querySelectorAll("[data-key]")) button.onclick = () => commands[button.dataset.key]();
  $("cancel").onclick = () => $("warning").close();
  $("confirm").onclick = () => $("warning").close("yes");

  addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    const tappedTwice = event.pointerType === "touch" && event.timeStamp - clickedAt < DOUBLE_TAP_MS;
    clickedAt = event.timeStamp;
    wordsEnded();
    const twice = (event.detail > 1 || tappedTwice) && !("repeats" in button.dataset);
    if (twice || (busy() && !$("warning").open)) event.stopPropagation();
  }, true);

  addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const held = event.ctrlKey || event.metaKey;
    if (held && event.key === "Enter" && !event.repeat && !busy() && !$("list").open) return commands.submit?.();
    if (held || event.altKey) return;
    const key = keyOf(event);
    if ($("warning").open || $("list").open) return inDialog(event, key);
    if (typing()) return key === "Escape" && $("item").focus({ preventScroll: true });
    if (key === "Enter" && !typed && event.target.closest("button, a, summary")) {
      return event.repeat && event.preventDefault();
    }
    const choice = choiceFor(key);
    const act = choice ?? (Object.hasOwn(commands, key) ? commands[key] : null);
    // Keys that follow a stray one without a pause are words, typed with the focus in the wrong place.
    const inWords = event.timeStamp - strayAt < PAUSE_MS;
    const afterEarly = !choice && event.timeStamp - earlyAt < EARLY_MS;
    if (key.length === 1 && key !== "n" && (inWords || afterEarly || !(act || /[ 0-9]/.test(key)))) {
      strayAt = event.timeStamp;
      $("typed").textContent = "Keys are off while you type. Press N to write, or Esc to use them.";
      return;
    }
    if (key === "Escape" || key === "n") wordsEnded();
    if (!act || (key === "Enter" && inWords)) return;
    event.preventDefault();
    // A key that is held down, or pressed early, must not answer an item that nobody has read.
    if (busy() && key !== "n") earlyAt = event.timeStamp;
    else if (!event.repeat) act();
  });
}
