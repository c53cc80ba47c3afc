// What a person has typed or picked and not yet sent. It stays in their browser, by item.

const name = ({ item, dimension }) => JSON.stringify([document.body.dataset.owner, item, dimension]);

export function readDraft(card) {
  try {
    return JSON.parse(localStorage.getItem(name(card)));
  } catch {
    return null;
  }
}

export function keepDraft(card, draft) {
  try {
    if (draft) localStorage.setItem(name(card), JSON.stringify(draft));
    else localStorage.removeItem(name(card));
  } catch {
    // A browser that forbids storage can still label.
  }
}
