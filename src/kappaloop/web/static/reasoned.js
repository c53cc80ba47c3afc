// An answer that is picked first, and then explained in the box.

import { markChoice } from "./card.js";
import { $ } from "./dom.js";
import { keepDraft, readDraft } from "./drafts.js";
import { complain } from "./server.js";

let card, saved, picked;

// On a phone, the evidence needs the room more than a rubric that the adjudicator knows.
$("guide").open = matchMedia("(min-width: 40rem)").matches;

const keep = () => keepDraft(card, { label: picked, note: $("note").value });

// `answer` is the one on file, and `undone` one that was just taken back. Returns what is picked.
export function fill(next, answer, undone) {
  [card, saved] = [next, answer];
  const start = readDraft(card) ?? answer ?? undone;
  markChoice((picked = start?.label ?? null));
  $("note").value = start?.note ?? "";
  $("note").oninput = keep;
  if (start && start === undone) keep();
  return picked;
}

// A reason belongs to the answer that it was given for.
export function pick(label) {
  const [was, is] = [picked, label].map((each) => each === saved?.label);
  if (was && !is && $("note").value === saved.note) $("note").value = "";
  if (is && !$("note").value) $("note").value = saved.note;
  markChoice((picked = label));
  keep();
  complain("");
  $("note").focus();
}

// What to send, or null, with a complaint, if something is missing.
export function reasoned(unexplained) {
  if (picked === null) return complain("Pick an answer first."), null;
  if (unexplained && !$("note").value.trim()) return $("note").focus(), complain(unexplained), null;
  const sent = card;
  return { label: picked, note: $("note").value, saved: () => keepDraft(sent, null) };
}
