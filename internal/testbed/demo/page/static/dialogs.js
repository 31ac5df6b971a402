import { drawLayout } from "./blocks.js";
import { byId, el, sync } from "./dom.js";

function frame(title, body, footer, close) {
  const dismiss = el("button", { type: "button", className: "dismiss", ariaLabel: "Close", onclick: close }, "✕");
  return el("form", {},
    el("header", {}, el("h1", {}, title), dismiss),
    el("div", { className: "blocks" }, body),
    footer.length > 0 && el("footer", {}, footer));
}

const cancel = (label, onclick) => el("button", { type: "button", className: "button", onclick }, label);
const fields = (dialog) => [...dialog.querySelectorAll("input, textarea")];
const valueOf = (field) => (field.type === "datetime-local" && field.value ? new Date(field.value).toISOString() : field.value);

let shownModal;

// showModal brings the dialog in line with the app's modal. As in Slack, what
// was typed survives an update of the same modal.
export function showModal(modal, reader, { submit, close }) {
  const dialog = byId("modal");
  const typed = new Map(modal?.id === shownModal ? fields(dialog).map((f) => [f.name, f.value]) : []);
  shownModal = modal?.id;
  if (!modal) {
    dialog.close();
    dialog.replaceChildren();
    return;
  }
  const { errors, ...content } = modal;
  sync(dialog, [content], () => {
    const send = modal.submit && el("button", { className: "button primary" }, modal.submit);
    const form = frame(modal.title, drawLayout(modal.layout, reader), [cancel(modal.close ?? "Cancel", close), send], close);
    for (const field of fields(form)) field.value = typed.get(field.name) ?? field.value;
    form.onsubmit = async (event) => {
      event.preventDefault();
      send.disabled = true;
      await submit(fields(form).map(valueOf));
      send.disabled = false;
    };
    return form;
  });
  for (const field of fields(dialog)) {
    const problem = errors?.[field.name] ?? "";
    field.ariaInvalid = String(problem !== "");
    field.nextElementSibling.textContent = problem;
  }
  dialog.oncancel = (event) => {
    event.preventDefault();
    close();
  };
  if (!dialog.open) {
    dialog.showModal();
    fields(dialog)[0]?.focus();
  }
}

function popUp(className, title, body, footer) {
  const dialog = byId("popup");
  dialog.className = className;
  dialog.replaceChildren(frame(title, body, footer, () => dialog.close()));
  dialog.showModal();
}

// ask shows a button's confirmation, and calls confirmed on a yes.
export function ask(question, reader, confirmed) {
  const close = () => byId("popup").close();
  const yes = el("button", { type: "button", className: `button ${question.style ?? "primary"}` }, question.yes);
  yes.onclick = () => {
    close();
    confirmed();
  };
  popUp("", question.title, drawLayout(question.body, reader), [cancel(question.no, close), yes]);
}

export function showFile(file) {
  popUp("wide", file.title ?? file.name, el("pre", { tabIndex: 0 }, file.content), []);
}

let toastTimer;

export function toast(text, failed) {
  const note = byId("toast");
  note.textContent = text;
  note.className = failed ? "failed" : "";
  note.hidePopover();
  note.showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => note.hidePopover(), 6000);
}
