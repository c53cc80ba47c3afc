// What every view shares: acting, undoing, the list of one's own answers, and keeping counts fresh.

import { hideCard, toggleRaw } from "./card.js";
import { $, count, make, prose, quoted, say } from "./dom.js";
import { listen, setTyped, typing } from "./input.js";
import { busy, complain, finished, post, request, watch } from "./server.js";

let view;
let screen = null;
let acts = 0;

function render(reply) {
  if (finished) return;
  screen = reply;
  setTyped();
  say("notice", "");
  $("undo").disabled = !reply.undo;
  view.counts(reply);
  view.render(reply);
}

// `said` is shown only once the server has replied, and so once the answer is on its disk.
export async function act(action, body, { said = "", saved, ...options } = {}) {
  if (finished) return;
  acts += 1;
  document.body.setAttribute("aria-busy", "true");
  $("status").textContent = "";
  const wasTyping = typing();
  $("note").readOnly = true;
  try {
    const reply = await request(action, body, options);
    if (finished) return;
    complain(reply?.error ?? "");
    if (reply?.stale) {
      const now = await post("show", view.here());
      if (!now.error) render(now);
    } else if (reply && !reply.error) {
      saved?.();
      render(reply);
      $("status").textContent = said;
      // Whoever went to the box while the page waited is about to write in it.
      if (!$("work").hidden && (wasTyping || !typing())) $("item").focus({ preventScroll: true });
    }
  } finally {
    $("note").readOnly = false;
    document.body.setAttribute("aria-busy", "false");
  }
}

// Nothing that a person is reading or answering is ever replaced by this.
async function refresh() {
  if (finished || busy() || document.hidden) return;
  const before = acts;
  const reply = await post("show", view.here());
  if (reply.error || acts !== before) return;
  if (!$("work").hidden) return view.counts(reply);
  if (JSON.stringify(reply) === JSON.stringify({ ...screen, undone: null })) return;
  complain("");
  render(reply);
}

export function showUndone({ label, note, restored }, name = quoted) {
  const taken = label === null ? (restored === null ? "your skip" : "your withdrawal") : `your answer ${name(label)}`;
  const stands = restored === null ? "" : ` The answer is ${name(restored)} again.`;
  $("notice").textContent = `Took back ${taken}${note ? `, with the note ${quoted(note)}` : ""}.${stands}`;
  $("notice").hidden = false;
  scrollTo(0, 0);
}

export function showEnd(title, text) {
  hideCard();
  $("end").hidden = false;
  $("end-title").textContent = title;
  say("end-text", text);
  $("end-title").focus();
}

// Nobody here is told how the look came out.
function finish() {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  document.body.classList.add("finished");
  showEnd("Labelling has finished", "Thank you. No more labels are needed, and you can close this tab.");
}

export function showProgress(done, total, text) {
  Object.assign($("progress"), { max: total || 1, value: done });
  $("count").textContent = text;
}

function listed({ item, dimension, gist, label, note, flag }) {
  const button = make(
    "button", "",
    prose("span", "gist", gist || "(an image)"),
    make("span", "said", make("span", "hint", dimension), make("bdi", "chip", view.name?.(label) ?? label)),
    note ? prose("span", "hint", note) : "",
    flag ? make("span", "flag", flag) : "",
  );
  button.onclick = () => ($("list").close(), act("show", { item, dimension }));
  return make("li", "", button);
}

async function showList(start = 0) {
  if (finished) return;
  document.body.setAttribute("aria-busy", "true");
  const reply = await request("answers", { move: start });
  document.body.setAttribute("aria-busy", "false");
  complain(reply.error ?? "");
  if (reply.error) return $("list").close();
  if (!start) $("listed").replaceChildren();
  $("listed").append(...reply.answers.map(listed));
  $("list-count").textContent = reply.total ? `${count(reply.total, "answer")}. Open one to change it.` : "None yet.";
  $("list-more").hidden = $("listed").children.length >= reply.total;
  if (!$("list").open) $("list").showModal();
  $("listed").children[start]?.firstChild.focus();
}

// A view has `render` and `counts` for a reply, `here` for the item on show, and its `commands`.
export function start(own) {
  view = own;
  const working = (command) => () => $("work").hidden || command();
  $("list-more").onclick = () => showList($("listed").children.length);
  $("list-close").onclick = () => $("list").close();
  listen({
    n: working(() => $("note").focus()),
    r: working(() => ($("guide").open ^= true)),
    t: working(toggleRaw),
    u: () => screen?.undo && act("undo", { undo: screen.undo }, { said: "Undone" }),
    ...($("open-list") && { l: () => showList() }),
    ...view.commands,
  });
  setInterval(refresh, (view.refreshSeconds ?? 5) * 1000);
  document.addEventListener("visibilitychange", refresh);
  watch(finish);
  act("show", view.here());
}
