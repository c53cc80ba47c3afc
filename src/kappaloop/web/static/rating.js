import { markChoice, showCard } from "./card.js";
import { $, count, quoted, say } from "./dom.js";
import { keepDraft, readDraft } from "./drafts.js";
import { act, showEnd, showProgress, showUndone, start } from "./page.js";

let screen = {};
const here = () => (screen.card ? { item: screen.card.item, dimension: screen.card.dimension } : {});
const keep = () => keepDraft(screen.card, $("note").value === (screen.label ? screen.note : "") ? null : { note: $("note").value });

function answer(label) {
  const { card, state } = screen;
  const said = `Saved your answer ${quoted(label)} for ${card.dimension}`;
  act("answer", { ...here(), seen: state, label, note: $("note").value }, { said, saved: () => keepDraft(card, null) });
}

function counts({ done, left }) {
  showProgress(done, done + left, `${done.toLocaleString("en")} of ${count(done + left, "label")}`);
}

function render(next) {
  screen = next;
  const { card, label, step, steps, skipped, spare, undone } = screen;
  $("more").hidden = !(skipped || spare);
  if (card) {
    showCard(card, answer, { step: steps > 1 ? `question ${step} of ${steps}` : "" });
    markChoice(label);
    $("note").value = readDraft(card)?.note ?? screen.note;
    keep();
    [$("skip").hidden, $("back").hidden] = [label !== null, label === null];
    if (undone) showUndone(undone);
    else if (label !== null) say("notice", `You answered ${quoted(label)}. Choose a label to save a change.`);
  } else if (skipped) {
    showEnd("Nearly there", `You skipped ${count(skipped, "question")}. Carry on to look again.`);
  } else if (spare) {
    showEnd("Your share is done", `Thank you. Nobody has answered ${count(spare, "other question")} yet. Carry on to help.`);
  } else {
    showEnd("All done", "Thank you. Every label is saved, and you can close this page.");
  }
}

$("note").oninput = keep;
start({
  render,
  counts,
  here,
  commands: {
    s: () => screen.card && (screen.label === null ? act("skip", { ...here(), seen: screen.state }, { said: "Skipped" }) : act("show", {})),
    submit: () => $("item").focus({ preventScroll: true }),
    Enter: () => screen.card || act("more", {}),
  },
});
