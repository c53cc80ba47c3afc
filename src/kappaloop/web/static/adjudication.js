import { showCard } from "./card.js";
import { $, count, make, opinion, quoted, say } from "./dom.js";
import { act, showEnd, showProgress, showUndone, start } from "./page.js";
import { fill, pick, reasoned } from "./reasoned.js";

let queue = {};

function here() {
  const card = queue.split?.card;
  return card ? { item: card.item, dimension: card.dimension } : {};
}

function decide() {
  if (!queue.split) return act("show", {});
  const answer = reasoned("Say why, in a few words. The reason is kept with the decision.");
  if (!answer) return;
  const { label, note, saved } = answer;
  act("decide", { ...here(), seen: queue.state, label, note }, { said: `Saved your decision ${quoted(label)}`, saved });
}

function agreement({ dimension, humans, threshold, needs }) {
  const n = humans?.n ?? 0;
  const symbol = humans?.coefficient === "alpha" ? "α" : "κ";
  const figure = humans?.value == null ? "–" : humans.value.toFixed(2);
  let [tone, words] = humans?.passed ? ["good", "reaches"] : ["bad", "is under"];
  let detail = `on ${count(n, "shared item")}; ${words} ${threshold}`;
  if (n < needs) [tone, detail] = ["", `on ${n} of the ${needs} shared items needed`];
  else if (humans.value === null) detail = `undefined: all ${n} shared items have one label`;
  return make("p", "", `Raters on ${dimension}: `, make("b", tone, `${symbol} ${figure}`), " ", make("span", "hint", detail));
}

function counts({ splits, undecided, ties, held, unshown, overriding, ...rest }) {
  const [done, total] = [splits - undecided, splits + held + unshown];
  const parts = [`${done} of ${count(total, "split")} decided`, ties && count(ties, "open tie"), held + unshown && `${held + unshown} held back`];
  showProgress(done, total, parts.filter(Boolean).join(" · "));
  $("agreement").replaceChildren(...rest.agreement.map(agreement));
  say("flagged", overriding ? `The raters all agree against ${count(overriding, "decision")}. The list of decisions flags each.` : "");
}

function ending({ splits, held, unshown }) {
  const reasons = [
    held && `You have yet to label the items of ${count(held, "split")}. Do that on your rater’s link, and they appear here.`,
    unshown && `The items of ${count(unshown, "split")} cannot be shown. The terminal that runs this page says why.`,
  ].filter(Boolean);
  if (reasons.length) return [`${count(held + unshown, "split")} held back`, reasons.join(" ")];
  return [splits ? "Every split is decided" : "No splits so far", "Any that come while the raters work will appear here."];
}

function render(next) {
  queue = next;
  const { split, splits, undone } = queue;
  $("review").hidden = !splits;
  if (undone) showUndone(undone);
  if (!split) return showEnd(...ending(queue));
  showCard(split.card, pick);
  let standing = split.majority ? "the majority stands unless you decide" : "a tie";
  if (split.decision) standing = "decided";
  $("standing").textContent = split.position ? `Split ${split.position} of ${splits}: ${standing}` : "Decided, and the raters do not differ";
  say("flag", split.flag);
  $("opinions").replaceChildren(...split.opinions.map((each) => opinion(each)), ...(split.decision ? [opinion(split.decision, "decision")] : []));
  $("withdraw").hidden = !split.decision;
  fill(split.card, split.decision, undone);
}

start({
  render,
  counts,
  here,
  commands: {
    j: () => act("show", { ...here(), move: 1 }),
    k: () => act("show", { ...here(), move: -1 }),
    w: () => queue.split?.decision && act("withdraw", { ...here(), seen: queue.state }, { said: "Decision withdrawn" }),
    Enter: decide,
    submit: decide,
  },
});
