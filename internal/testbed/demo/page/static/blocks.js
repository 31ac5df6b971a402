// Draws the layouts that the server makes from Block Kit.
import { el } from "./dom.js";

export const isWebLink = (url) => /^https?:\/\//i.test(url ?? "");

// drawLayout needs to know who is reading (me) and what a button does (press).
export function drawLayout(layout, reader) {
  return (layout ?? []).map((node) => drawNode(node, reader));
}

function drawNode(node, reader) {
  const spans = (node.spans ?? []).map((span) => drawSpan(span, reader));
  switch (node.kind) {
    case "button":
      return drawButton(node.button, reader.press);
    case "input":
      return drawInput(node.input);
    case "item": {
      const item = el("div", { className: "item" }, el("span", { className: "marker" }, node.marker), el("div", {}, spans));
      item.style.marginLeft = `${(node.indent ?? 0) * 24}px`;
      return item;
    }
    default:
      return el("div", { className: node.kind }, spans, drawLayout(node.children, reader));
  }
}

// A link to a message opens its thread on this page, as there is no Slack to open it in.
function drawLink({ link, text }, reader) {
  const [, channel, seconds, micros] = link.match(/\/archives\/(\w+)\/p(\d+)(\d{6})\b/) ?? [];
  if (!channel) return el("a", { href: link, target: "_blank", rel: "noopener noreferrer" }, text);
  return el("a", { href: `?${new URLSearchParams({ user: reader.me, channel, thread: `${seconds}.${micros}` })}` }, text);
}

function drawSpan(span, reader) {
  const element = isWebLink(span.link) ? drawLink(span, reader) : el("span", {}, span.text);
  for (const style of ["bold", "italic", "strike", "mention"]) {
    element.classList.toggle(style, Boolean(span[style]));
  }
  element.classList.toggle("me", [reader.me, "here", "channel", "everyone"].includes(span.ping));
  return span.code ? el("code", {}, element) : element;
}

function drawButton(button, press) {
  const className = `button ${button.style ?? ""}`;
  return el("button", { type: "button", className, onclick: () => press(button) }, button.label);
}

function drawInput(input) {
  const field = el(input.multiline ? "textarea" : "input", {
    name: input.blockId,
    value: input.initial ?? "",
    placeholder: input.placeholder ?? "",
    autocomplete: "off",
    autocapitalize: "off",
  });
  if (input.dateTime) {
    field.type = "datetime-local";
    const initial = new Date(input.initial);
    if (input.initial) field.valueAsNumber = initial.getTime() - initial.getTimezoneOffset() * 60000;
  }
  return el("label", { className: "input" },
    el("b", {}, input.label),
    input.optional && el("span", { className: "hint" }, " (optional)"),
    field,
    el("div", { className: "problem", role: "alert" }),
    input.hint && el("div", { className: "hint" }, input.hint));
}
