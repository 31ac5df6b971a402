export const byId = (id) => document.getElementById(id);

// el builds an element. Strings become text nodes, so no text is ever read as markup.
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const drawnFrom = new WeakMap();

// sync makes parent show items, and redraws only those that changed. The rest
// keep their focus, selection and scroll position.
export function sync(parent, items, draw) {
  const old = new Map([...parent.children].map((child) => [drawnFrom.get(child), child]));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const child = old.get(source) ?? draw(item);
    old.delete(source);
    drawnFrom.set(child, source);
    return child;
  });
  for (const child of [...parent.children]) {
    if (!wanted.includes(child)) child.remove();
  }
  wanted.forEach((child, i) => {
    if (parent.children[i] !== child) parent.insertBefore(child, parent.children[i] ?? null);
  });
}

// follow runs update, and keeps a list at its end only if the reader was there.
export function follow(list, update) {
  const top = list.scrollTop;
  const atEnd = list.scrollHeight - top - list.clientHeight < 24;
  update();
  list.scrollTop = atEnd ? list.scrollHeight : top;
}
