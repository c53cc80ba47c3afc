import { $, complain, count, listen, make, markChoice, opinion, send, showCard, showEnd, showProgress } from "./page.js";

let queue = {};
let chosen = null;

function here() {
  const card = queue.split?.card;
  return card ? { item: card.item, dimension: card.dimension } : {};
}

function mark(label) {
  chosen = label;
  markChoice(label);
}

function choose(label) {
  mark(label);
  $("note").focus();
}

function decide() {
  if (chosen === null) return complain("Pick a label first.");
  if (!$("note").value.trim()) $("note").focus();
  send("decide", { ...here(), label: chosen, note: $("note").value }, render, `Saved: ${chosen}`);
}

function agreement({ dimension, humans, threshold, needs }) {
  const n = humans?.n ?? 0;
  const symbol = humans?.coefficient === "alpha" ? "α" : "κ";
  const figure = humans?.value == null ? "–" : humans.value.toFixed(2);
  let [tone, words] = humans?.passed ? ["good", "reaches"] : ["bad", "is under"];
  let detail = `on ${count(n, "shared item")}; ${words} ${threshold}`;
  if (n < needs) [tone, detail] = ["", `on ${n} of the ${needs} shared items needed`];
  else if (humans.value === null) detail = `undefined: all ${n} shared items have one label`;
  const text = make("span", "", make("b", "", `Raters on ${dimension}`), make("span", "hint", detail));
  return make("p", "panel", make("span", `figure ${tone}`, `${symbol} ${figure}`), text);
}

function render(next) {
  queue = next;
  const { split, splits, ties, undecided } = queue;
  const decided = `${splits - undecided} of ${count(splits, "split")} decided`;
  showProgress(splits - undecided, splits, ties ? `${decided} · ${count(ties, "open tie")}` : decided);
  $("agreement").replaceChildren(...queue.agreement.map(agreement));
  $("review").hidden = !splits;
  if (!split) {
    const title = splits ? "Every split is decided" : "No splits so far";
    return showEnd(title, "More may come while the raters are still at work.");
  }
  showCard(split.card, choose);
  let standing = split.majority ? "the majority stands unless you decide" : "a tie";
  if (split.decision) standing = "decided";
  $("standing").textContent = `Split ${split.position} of ${splits}: ${standing}`;
  $("opinions").replaceChildren(
    ...split.opinions.map((each) => opinion(each)),
    ...(split.decision ? [opinion(split.decision, "decision")] : []),
  );
  mark(split.decision?.label ?? null);
  $("note").value = split.decision?.note ?? "";
}

listen({
  j: () => send("show", { ...here(), move: 1 }, render),
  k: () => send("show", { ...here(), move: -1 }, render),
  u: () => queue.can_undo && send("undo", {}, render, "Undone"),
  Enter: () => (queue.split ? decide() : send("show", {}, render)),
});
send("show", {}, render);
