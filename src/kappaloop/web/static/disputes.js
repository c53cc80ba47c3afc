import { showCard } from "./card.js";
import { $, count, make, opinion, quoted, say } from "./dom.js";
import { act, showEnd, showProgress, start } from "./page.js";
import { fill, pick, reasoned } from "./reasoned.js";

const TRYING = { doing: "Trying the rule on similar cases", seconds: 300 };

let disputes = {};
const here = () => ({ move: disputes.top?.position ?? 1 });

function resolve() {
  const { top } = disputes;
  if (!top) return act("show", here());
  const answer = !top.obstacle && reasoned("State the rule behind your decision.");
  if (!answer) return;
  const { label, note, saved } = answer;
  act("resolve", { item: top.dispute, dimension: top.card.dimension, seen: top.state, label, note }, { ...TRYING, saved });
}

function counts({ open, rules }) {
  showProgress(rules, rules + open, `${count(rules, "new rule")} · ${count(open, "open dispute")}`);
}

function render(next) {
  disputes = next;
  const { top, open, rule, effect, warnings, undone, advice } = disputes;
  $("effect").hidden = !effect;
  $("effect").classList.toggle("warned", warnings.length > 0);
  $("effect").replaceChildren(
    ...warnings.map((warning) => make("p", "flag", warning)),
    make("p", "", make("b", "", "Your last rule: "), quoted(rule), " Undo takes it out of the rubric."),
    make("p", "hint", effect),
  );
  if (undone) $("notice").replaceChildren(`Took this rule out of the rubric: ${quoted(undone.note)}`);
  $("notice").hidden = !undone;
  if (effect || undone) scrollTo(0, 0);
  if (!top) return showEnd("No dispute to show", advice);
  showCard(top.card, pick, top.obstacle ? { choices: [] } : {});
  $("standing").textContent = `Dispute ${top.position} of ${open}${top.claim ? ": one claim" : ""}`;
  say("flag", top.obstacle);
  $("ruling").hidden = $("add").hidden = Boolean(top.obstacle);
  $("opinions").replaceChildren(...top.votes.map(({ member, label, explanation }) => opinion({ rater: member, label: label ?? "no answer", note: explanation })));
  fill({ item: top.dispute, dimension: top.card.dimension }, null, undone);
}

const move = (by) => () => disputes.top && act("show", { move: disputes.top.position + by });
start({ render, counts, here, refreshSeconds: 20, commands: { j: move(1), k: move(-1), Enter: resolve, submit: resolve } });
