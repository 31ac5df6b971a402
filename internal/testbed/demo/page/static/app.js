import { drawLayout, isWebLink } from "./blocks.js";
import { ask, showFile, showModal, toast } from "./dialogs.js";
import { byId, el, follow, sync } from "./dom.js";

// The address holds who is looking at what, so every view has a link.
const place = () => new URLSearchParams(location.search);

let state;
let poll = new AbortController();

// A headless browser takes its screenshot only once no request is open, so the
// page holds none open until a person stirs.
let attended = false;
for (const type of ["pointermove", "pointerdown", "keydown"]) {
  addEventListener(type, () => (attended = true), { once: true });
}

// watch draws the current place, and keeps it up to date until the next call.
async function watch() {
  poll.abort();
  poll = new AbortController();
  const { signal } = poll;
  const query = place();
  for (let first = true; !signal.aborted; first = false) {
    let problem = "";
    try {
      const response = await fetch(`/state?${query}`, { signal });
      if (response.ok) {
        const before = state;
        state = await response.json();
        draw();
        if (before?.user === state.user && before.answer.ts !== state.answer.ts) announce(state.answer);
        if (attended) query.set("after", state.revision);
        if (first && query.get("tab") === "home") act("home");
      } else {
        problem = await response.text();
      }
    } catch (error) {
      if (signal.aborted) return;
      problem = `The demo does not answer. Is it still running? (${error.message})`;
    }
    byId("offline").textContent = problem;
    byId("offline").hidden = !problem;
    await new Promise((resume) => setTimeout(resume, attended && !problem ? 50 : 1000));
  }
}

function go(changes) {
  const query = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  history.pushState(null, "", `?${query}`);
  showMenu(false);
  watch();
}

// act does something as the chosen person, and says whether it worked.
async function act(action, details) {
  try {
    const body = JSON.stringify({ user: state.user, channel: state.channel, ...details });
    const response = await fetch(`/${action}`, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    if (!response.ok) throw new Error(await response.text());
    const result = await response.json();
    if (result) toast(result);
    return true;
  } catch (error) {
    toast(error.message, true);
    return false;
  }
}

// readerOf is the chosen person, looking at the message or view that source names.
function readerOf(source) {
  const reader = {
    me: state.user,
    press(button) {
      const send = () => {
        if (isWebLink(button.url)) open(button.url, "_blank", "noopener,noreferrer");
        act("press", { ...source, button });
      };
      if (button.question) ask(button.question, reader, send);
      else send();
    },
  };
  return reader;
}

function draw() {
  const atHome = place().get("tab") === "home";
  const channel = state.channels.find((c) => c.id === state.channel);
  document.title = `${state.users.find((u) => u.id === state.user).name} · plangate demo`;
  byId("title").textContent = atHome ? "plangate · Home" : `# ${channel.name}`;
  byId("home").hidden = !atHome;
  byId("messages").hidden = atHome;
  byId("composer").hidden = atHome || !state.offersCommands;
  byId("thread").hidden = atHome || !state.thread;

  drawSide(atHome);
  drawMessages(byId("messages"), state.messages, state.channel);
  drawMessages(byId("replies"), state.thread, state.thread?.[0].ts);
  sync(byId("home"), state.home ? [{ ...state.home, me: state.user }] : [], (home) =>
    el("div", { className: "blocks" }, drawLayout(home.layout, readerOf({ view: home.id }))));

  const view = state.modal?.id;
  showModal(state.modal, readerOf({ view }), {
    submit: (values) => act("submit", { view, values }),
    close: () => act("close"),
  });
}

// announce repeats an answer that arrived out of sight, so that no click seems ignored.
function announce(answer) {
  const box = byId(`private-${answer.ts}`)?.getBoundingClientRect();
  const onTop = box && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  if (!onTop?.closest(".ephemeral")) toast(`Only visible to you: ${answer.text}`);
}

function drawSide(atHome) {
  sync(byId("user"), state.users, (u) => el("option", { value: u.id }, u.note ? `${u.name} (${u.note})` : u.name));
  if (byId("user").value !== state.user) byId("user").value = state.user;

  const places = state.channels.map((c) => ({
    label: `# ${c.name}`,
    current: !atHome && c.id === state.channel,
    to: { channel: c.id, thread: "", tab: "" },
  }));
  if (state.offersHome) places.push({ label: "⌂ plangate Home", current: atHome, to: { thread: "", tab: "home" } });
  sync(byId("places"), places, (p) => el("button", { ariaCurrent: String(p.current), onclick: () => go(p.to) }, p.label));

  sync(byId("events"), state.events ?? [], (event) => {
    const button = el("button", {}, el("b", {}, event.name), el("small", {}, event.note));
    button.onclick = async () => {
      button.disabled = true;
      showMenu(false);
      await act("event", { event: event.id });
      button.disabled = false;
    };
    return button;
  });
  sync(byId("disk"), state.disk ?? [], (file) =>
    el("button", { onclick: () => showFile(file) }, el("b", {}, file.name), el("small", {}, firstLines(file.content, 3))));
}

const firstLines = (text, count) => text.trimEnd().split("\n", count).join("\n");
const plural = (n, one, many) => `${n} ${n === 1 ? one : many}`;

// drawMessages fills a list with a conversation, and starts a new one at its end.
function drawMessages(list, messages = [], conversation = "") {
  if (list.dataset.conversation !== conversation) list.replaceChildren();
  list.dataset.conversation = conversation;
  const inChannel = list.id === "messages";
  follow(list, () => sync(list, messages.map((m) => ({ ...m, me: state.user })), (m) => drawMessage(m, inChannel)));
}

function drawMessage(message, inChannel) {
  const { ts, threadTs, replies, file } = message;
  const time = new Date(parseInt(ts, 10) * 1000).toLocaleTimeString([], { hour: "numeric", minute: "2-digit" });
  const toThread = (thread, label) => el("button", { className: "replies", onclick: () => go({ thread }) }, label);
  return el("article", message.ephemeral ? { className: "ephemeral", id: `private-${ts}` } : {},
    message.ephemeral && el("div", { className: "private" }, "Only visible to you"),
    el("img", { src: "/static/icon.svg", alt: "", width: 36, height: 36 }),
    el("div", {},
      el("div", { className: "sender" }, el("b", {}, "plangate"), el("span", {}, "APP"), el("time", {}, time)),
      inChannel && threadTs && toThread(threadTs, "replied to a thread"),
      el("div", { className: "blocks" }, drawLayout(message.layout, readerOf({ ts, thread: threadTs }))),
      file && drawFile(file),
      replies && toThread(ts, plural(replies, "reply", "replies"))));
}

function drawFile(file) {
  const lines = plural(file.content.trimEnd().split("\n").length, "line", "lines");
  return el("button", { className: "file", onclick: () => showFile(file) },
    el("b", {}, file.title), el("small", {}, `${file.name} · ${lines}`), el("span", {}, firstLines(file.content, 5)));
}

function showMenu(open) {
  byId("menu").ariaExpanded = String(open);
  byId("side").classList.toggle("open", open);
}

byId("menu").onclick = () => showMenu(byId("menu").ariaExpanded !== "true");
byId("user").onchange = (event) => go({ user: event.target.value });
byId("close-thread").onclick = () => go({ thread: "" });
byId("composer").onsubmit = async (event) => {
  event.preventDefault();
  const field = byId("command");
  const text = field.value;
  field.value = "";
  byId("messages").scrollTop = byId("messages").scrollHeight;
  if (!(await act("command", { text }))) field.value ||= text;
};
addEventListener("popstate", watch);
watch();
