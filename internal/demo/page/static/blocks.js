// Draws the layouts that the server makes from Block Kit.
import { el } from "./dom.js";

export const isWebLink = (url) => /^https?:\/\//i.test(url ?? "");

// drawLayout needs to know who is reading (me) and what a button does (press).
export function drawLayout(layout, reader) {
  return (layout ?? []).map((node) => drawNode(node, reader));
}

function drawNode(node, reader) {
  const spans = (node.spans ?? []).map((span) => drawSpan(span, reader.me));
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

function drawSpan(span, me) {
  const element = isWebLink(span.link)
    ? el("a", { href: span.link, target: "_blank", rel: "noopener noreferrer" }, span.text)
    : el("span", {}, span.text);
  for (const style of ["bold", "italic", "strike", "mention"]) {
    element.classList.toggle(style, Boolean(span[style]));
  }
  element.classList.toggle("me", [me, "here", "channel", "everyone"].includes(span.ping));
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
  return el("label", { className: "input" },
    el("b", {}, input.label),
    input.optional && el("span", { className: "hint" }, " (optional)"),
    field,
    el("div", { className: "problem", role: "alert" }),
    input.hint && el("div", { className: "hint" }, input.hint));
}
