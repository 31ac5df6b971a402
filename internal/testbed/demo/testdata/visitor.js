// The eyes of the browser test's visitor. Its hands are Chromium's own mouse and keyboard.
(patience) => {
  // A card's buttons go by their whole label, since one may start with another's.
  const has = (element, phrase) => element.matches("#messages .button") ? element.textContent === phrase : element.textContent.includes(phrase);
  const reads = (element, phrases) => phrases.every((phrase) => has(element, phrase));

  // until looks again at each change to the page.
  const until = (wanted, look) => new Promise((resolve, reject) => {
    const check = () => {
      const found = look();
      if (!found) return;
      observer.disconnect();
      resolve(found);
    };
    const observer = new MutationObserver(check);
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(() => reject(new Error(`never saw ${wanted} in:\n${document.body.innerText}`)), patience);
    check();
  });

  const find = (selector, phrases) => until(`${selector} with ${JSON.stringify(phrases)}`, () =>
    [...document.querySelectorAll(selector)].findLast((e) => reads(e, phrases) && (e.checkVisibility() || e.matches("title"))));

  // A redraw may move the target from under the mouse. Such a click is swallowed, so that it can be aimed again.
  let target, hit;
  addEventListener("click", (event) => {
    hit = target?.contains(event.target) ?? true;
    if (hit) return;
    event.preventDefault();
    event.stopPropagation();
  }, true);

  window.visitor = {
    read: async (selector, phrases) => (await find(selector, phrases)).innerText,
    async aim(selector, phrases) {
      [target, hit] = [await find(selector, phrases), false];
      target.scrollIntoView({ block: "center" });
      const box = target.getBoundingClientRect();
      return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
    },
    landed() {
      target = null;
      return hit;
    },
  };
}
