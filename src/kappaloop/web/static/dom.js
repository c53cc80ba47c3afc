// Text from the server is only ever set as text, never as markup.

export const $ = (id) => document.getElementById(id);
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const quoted = (text) => `“${text}”`;

// Characters that take no room, or reorder what follows. A judge reads them, so a rater must too.
const UNSEEN = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069\u{e0000}-\u{e007f}]/gu;
const spelt = (mark) => `⟨U+${mark.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}⟩`;

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  for (const child of children) node.append(typeof child === "string" ? child.replace(UNSEEN, spelt) : child);
  return node;
}

export const prose = (tag, className, ...children) => Object.assign(make(tag, className, ...children), { dir: "auto" });

const ELEMENTS = new Set("p pre code em strong s small hr blockquote ul ol li table thead tbody tr th td".split(" "));
const DIRECTED = new Set(["p", "li", "th", "td"]);

// A node is a string, or a tag and its children. A tag that is not listed can only be a class.
export function build(node) {
  if (typeof node === "string") return node;
  const [tag, ...children] = node;
  const built = children.map(build);
  if (tag === "table") return Object.assign(make("div", "wide", make(tag, "", ...built)), { tabIndex: 0 });
  if (!ELEMENTS.has(tag)) return make("div", `md-${tag}`, ...built);
  return (DIRECTED.has(tag) ? prose : make)(tag, "", ...built);
}

// An element with nothing to say is hidden. Backticks mark a command.
export function say(id, text) {
  $(id).replaceChildren(...text.split("`").map((part, place) => (place % 2 ? make("code", "", part) : part)));
  $(id).hidden = !text;
}

export function opinion({ rater, label, note }, className = "") {
  return make("li", className, make("b", "", rater), make("bdi", "chip", label), note ? prose("p", "text", note) : "");
}
