// The item, the question, the rubric and the buttons.

import { $, build, make, prose } from "./dom.js";

let card = null;
let raw = false;
let shown = "";

const written = (text, markup) => (raw ? prose("div", "text raw", text) : make("div", "markup", ...markup.map(build)));

function field({ name, text, markup, paired }, place) {
  let content;
  if (text === null) {
    const image = make("img");
    image.src = `../images/${card.item}/${encodeURIComponent(card.dimension)}/${place}`;
    image.alt = `The image in ${name}`;
    content = make("a", "", image);
    Object.assign(content, { href: image.src, target: "_blank", title: "Open at full size" });
    image.onerror = () => content.replaceWith(make("p", "hint", "This image cannot be shown."));
  } else {
    content = text.trim() ? written(text, markup) : make("p", "hint", "(empty)");
  }
  return make("article", paired ? "panel paired" : "panel", make("h2", "", name), content);
}

const showFields = () => $("item").replaceChildren(...card.fields.map(field));

function showRubric() {
  $("rubric").replaceChildren(card.rubric ? written(card.rubric, card.rubric_markup) : "Use the rubric that you were given.");
}

export function toggleRaw() {
  $("raw").setAttribute("aria-pressed", (raw = !raw));
  showFields();
  showRubric();
}

// `choices` have a `label`, a `key`, and maybe a `text` to show in the label's place.
export function showCard(next, choose, { step = "", question = next.question, choices = next.choices } = {}) {
  const previous = card;
  card = next;
  $("work").hidden = $("raw").hidden = false;
  $("end").hidden = true;
  // A further question on the same text leaves the reader where they were.
  const content = JSON.stringify([card.item, card.fields]);
  if (content !== shown) {
    showFields();
    scrollTo(0, 0);
  }
  shown = content;
  showRubric();
  if (previous?.dimension !== card.dimension) {
    $("rubric").scrollTop = $("side").scrollTop = 0;
    if (previous && !matchMedia("(prefers-reduced-motion)").matches) $("asked").animate({ opacity: [0, 1] }, 400);
  }
  $("dimension").textContent = card.dimension;
  $("step").textContent = step;
  $("question").textContent = question || `Which label for ${card.dimension}?`;
  $("choices").replaceChildren(
    ...choices.map(({ label, key, text }) => {
      const button = make("button", "", key ? make("kbd", "", key) : "", make("bdi", "", text ?? label));
      Object.assign(button, { value: label, onclick: () => choose(label) });
      button.dataset.typed = key;
      return button;
    }),
  );
}

export function markChoice(label) {
  for (const button of $("choices").children) button.setAttribute("aria-pressed", button.value === label);
}

export function hideCard() {
  $("work").hidden = $("raw").hidden = true;
  $("choices").replaceChildren();
  shown = "";
}
