import { showCard } from "./card.js";
import { $, count, opinion, quoted, say } from "./dom.js";
import { act, showEnd, showProgress, showUndone, start } from "./page.js";
import { fill, pick, reasoned } from "./reasoned.js";
import { complain } from "./server.js";

const FINDINGS = { judge: "The judge is wrong", right: "Both are right", label: "The label was wrong", rubric: "The rubric is unclear" };
const HOW = {
  examples: "It misapplied the rubric",
  role: "It is too strict or too lenient",
  rubric: "It needs a rule that is not written",
  model: "It misread, or reasoned badly",
};
const WHY = { judge: "Why it is wrong", right: "Note", label: "Why", rubric: "What the rubric should say" };

let review = {};
const here = () => (review.case ? { item: review.case.card.item, dimension: review.case.card.dimension } : {});
// The server joins a finding and its detail with a colon.
const name = (answer) => FINDINGS[answer.split(":")[0]];

function showDetail(finding) {
  const { card, gold, cause, answer } = review.case;
  const others = card.choices.filter(({ label }) => label !== gold).map(({ label }) => [label, label]);
  const options = { judge: Object.entries(HOW), label: others.length > 1 ? [["", "Choose…"], ...others] : others }[finding] ?? [];
  $("detail").replaceChildren(...options.map(([value, text]) => new Option(text, value)));
  if (finding === "judge") $("detail").value = cause;
  if (answer?.finding === finding) $("detail").value = answer.detail;
  $("detail-name").textContent = finding === "label" ? "The right label" : "How";
  $("detail-row").hidden = !options.length;
  $("note-name").textContent = WHY[finding] ?? "Why";
}

function save() {
  if (!review.case) return act("show", {});
  const answer = reasoned();
  if (!answer) return;
  const { label: finding, note, saved } = answer;
  if (finding === "label" && !$("detail").value) return $("detail").focus(), complain("Choose the right label.");
  if (finding !== "right" && !reasoned("Say why, in a few words.")) return;
  const said = finding === "label" ? `Corrected the label to ${quoted($("detail").value)}` : `Saved: ${FINDINGS[finding].toLowerCase()}`;
  act("answer", { ...here(), seen: review.state, finding, label: $("detail").value, note }, { said, saved });
}

function counts({ done, total, toward, away }) {
  const moved = toward + away ? ` · ${count(toward + away, "label")} corrected, ${toward} toward the judge` : "";
  showProgress(done, total, `${done} of ${count(total, "item")} reviewed${moved}`);
}

function render(next) {
  review = next;
  const { case: shown, total, undone } = review;
  $("review").hidden = !total;
  if (undone) showUndone(undone, (answer) => quoted(name(answer)));
  if (!shown) return showEnd(total ? "Every item is reviewed" : "Nothing to review", review.advice);
  const { card, gold, verdict, answer } = shown;
  const findings = [gold === verdict ? "right" : "judge", "label", "rubric"];
  showCard(card, (finding) => (showDetail(finding), pick(finding)), {
    step: `gold ${quoted(gold)}, judge ${verdict === null ? "unanswered" : quoted(verdict)}`,
    choices: findings.map((label, place) => ({ label, key: `${place + 1}`, text: FINDINGS[label] })),
  });
  $("standing").textContent = `Item ${shown.position} of ${total}. ${shown.cluster}`;
  say("flag", shown.gold_now === gold ? "" : `Since it was measured, gold has become ${shown.gold_now ? quoted(shown.gold_now) : "a tie"}.`);
  $("opinions").replaceChildren(
    opinion({ rater: "Gold", label: gold, note: shown.opinions.map((own) => `${own.rater}: ${own.label}${own.note && ` (${own.note})`}`).join("\n") }),
    opinion({ rater: "The judge", label: verdict ?? "no valid label", note: shown.explanation || "It gave no explanation." }),
    ...(answer ? [opinion({ rater: answer.rater, label: FINDINGS[answer.finding], note: answer.note })] : []),
  );
  const taken = undone?.label ? { label: undone.label.split(":")[0], note: undone.note } : null;
  showDetail(fill(card, answer && { label: answer.finding, note: answer.note }, taken));
}

start({
  render,
  counts,
  here,
  name,
  commands: {
    j: () => act("show", { ...here(), move: 1 }),
    k: () => act("show", { ...here(), move: -1 }),
    Enter: save,
    submit: save,
  },
});
