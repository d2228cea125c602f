{% include "shared.js" %}

const $ = id => document.getElementById(id);
const controlOf = name => all(".control").find(control => control.dataset.name === name);
const PAUSE = 100;  // milliseconds without a change before a setting is sent

let study = "";  // its name, which a link may have mistyped
let typed = {};  // what the visitor has set, as text by parameter; the address holds the same
let lastChanged = "";
let number = 0;  // of the latest setting; replies to earlier ones are ignored
let shownNumber = -1;  // of the setting whose result is on the page
let wishes = [];  // for a dataset or a slide, which wait until the latest setting has its result
let socket, timer;

function readAddress() {
  typed = Object.fromEntries(new URLSearchParams(location.search));
  study = typed.study || $("study").options[0].value;
  delete typed.study;
  $("study").value = study;
  showControls();
}

function showControls() {
  $("controls").replaceChildren($(`controls-${$("study").value}`)?.content.cloneNode(true) ?? "");
  showValues({});
}

function showValues(values, ignored = {}) {
  for (const control of all(".control")) {
    const name = control.dataset.name, value = typed[name] ?? values[name] ?? control.dataset.default;
    const field = control.querySelector(".value");
    if (!field.dataset.editing) field.value = value;
    showOnSlider(control, value);
    control.classList.toggle("typed", name in typed);
    control.querySelector(".note").textContent = name in ignored ? `It changes nothing ${ignored[name]}. ` : "";
  }
}

function showOnSlider(control, value) {
  const slider = control.querySelector("[type=range]");
  if (!slider) return;
  const stops = JSON.parse(slider.dataset.stops);
  const next = stops.findIndex(stop => stop === value || Number(stop) >= Number(value));
  slider.value = next < 0 ? slider.max : next;
  slider.setAttribute("aria-valuetext", value);
}

function showRefusal(text, parameter) {
  const culprit = text && (controlOf(parameter) ?? controlOf(lastChanged));
  for (const control of all(".control")) {
    control.querySelector(".refusal").textContent = control === culprit ? text : "";
    control.querySelector(".value").setAttribute("aria-invalid", control === culprit);
  }
  $("problem").textContent = culprit ? "" : text;
}

function set(control, value) {
  for (const name in typed) if (!controlOf(name)) delete typed[name];  // it came from a mistyped link
  lastChanged = control.dataset.name;
  if (value) typed[lastChanged] = value;
  else delete typed[lastChanged];
  control.querySelector(".value").value = value || control.dataset.default;
  control.classList.toggle("typed", Boolean(value));
  showOnSlider(control, value || control.dataset.default);
  changed();
}

function startAfresh() {
  if (!$("study").value) $("study").selectedIndex = 0;  // the link named no known study
  study = $("study").value;
  typed = {};
  lastChanged = "";
  showControls();
  changed();
}

function changed() {
  number += 1;
  wishes = [];
  $("status").textContent = "Working…";
  document.body.classList.add("outdated");
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE);
}

function ask() {
  history.replaceState(null, "", `?${new URLSearchParams({study, ...typed})}`);
  send({wants: "answer", study, typed});
}

function send(message) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({number, ...message}));
}

// The server takes a dataset or a slide from its last answer, so that must be the one on the page.
function wish(message) {
  if (shownNumber === number) send(message);
  else wishes.push(message);
}

function showResult(reply, canUse) {
  showValues(reply.values, reply.ignored);
  showRefusal("");
  $("command").textContent = reply.command;
  $("command").parentElement.hidden = false;
  $("draw").disabled = !reply.has_datasets;
  for (const button of all("#pin, .slide")) button.disabled = !canUse;
  if (shownNumber !== number) $("dataset").replaceChildren();
  shownNumber = number;
  document.body.classList.remove("outdated");
}

const ON_REPLY = {
  answer(reply) {
    // A screen reader hears the first and the last answer, and not each step between.
    if (shownNumber !== number || reply.is_last) $("brief").textContent = reply.sentence;
    $("result").innerHTML = reply.html;
    const basis = reply.replicates ? `${reply.replicates.toLocaleString("en")} replicates` : "Exact";
    $("status").textContent = reply.is_last ? `${basis}.` : `${basis}, sharpening…`;
    showResult(reply, true);
    for (const message of wishes.splice(0)) send(message);
  },
  slow(reply) {
    $("result").replaceChildren($(`slow-${study}`).content.cloneNode(true));
    $("brief").textContent = $("result").querySelector(".answer").textContent;
    $("status").textContent = "";
    showResult(reply, false);
  },
  refusal(reply) {
    showRefusal(reply.text, reply.parameter);
    $("status").textContent = shownNumber < 0 ? "" : "This is the last result that could be computed.";
    if (shownNumber !== number) for (const button of all("#draw, .slide")) button.disabled = true;
  },
  dataset(reply) {
    $("dataset").innerHTML = reply.html;
  },
  slide(reply) {
    const link = {href: `data:application/octet-stream;base64,${reply.content}`, download: reply.name};
    Object.assign(document.createElement("a"), link).click();
  },
};

function connect() {
  socket = new WebSocket(new URL("visit", location).href.replace("http", "ws"));
  socket.onopen = ask;
  socket.onmessage = event => {
    const reply = JSON.parse(event.data);
    if (reply.number === number || reply.kind === "slide") ON_REPLY[reply.kind](reply);
  };
  socket.onclose = () => {
    number += 1;  // the next connection knows nothing of the result on the page
    $("status").textContent = "The server does not answer, or is full. Trying again…";
    setTimeout(connect, 3000);
  };
}

function pin() {
  const copies = [...$("current").cloneNode(true).children];
  for (const part of copies) for (const element of [part, ...all("[id]", part)]) element.removeAttribute("id");
  $("pinned").firstElementChild.replaceChildren(...copies);
  $("pinned").hidden = false;
}

function unpin() {
  $("pinned").hidden = true;
  $("pin").focus();
}

function reset(button) {
  set(button.parentElement, "");
  button.parentElement.querySelector("select, input").focus();
}

onClick({
  "#draw": () => wish({wants: "dataset"}),
  ".slide": button => wish({wants: "slide", format: button.value}),
  "#pin": pin,
  "#unpin": unpin,
  "#defaults": startAfresh,
  ".reset": reset,
  ".copy": copy,
});
$("study").addEventListener("change", startAfresh);
$("setting").addEventListener("submit", event => event.preventDefault());
$("controls").addEventListener("input", ({target}) => {
  if (target.type === "range") set(target.parentElement, JSON.parse(target.dataset.stops)[target.value]);
  else target.dataset.editing = "yes";  // a reply must not overwrite a number that is half typed
});
$("controls").addEventListener("change", ({target}) => {
  delete target.dataset.editing;
  // In many countries a phone's keypad has a comma and no point. In a whole number, a comma is no decimal mark.
  const text = target.inputMode === "decimal" ? target.value.replace(",", ".") : target.value;
  if (target.type !== "range") set(target.parentElement, text.trim());
});
$("controls").addEventListener("focusout", ({target}) => delete target.dataset.editing);  // also if nothing changed

readAddress();
connect();
