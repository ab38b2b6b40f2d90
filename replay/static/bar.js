// Keeps the bar, the title and the address in step with the page in the frame.
// The frame is untrusted: what it says is only ever sent to the server as a question, or shown as text.
"use strict";

const frame = document.getElementById("page");
const byId = (id) => document.getElementById(id);

// The query string belongs to the archived URL, so a search travels in the fragment: #q=words&any=1&page=3.
// Any other fragment is the page's own. The server sees neither, so it is handed to the frame once that is ready.
let search = new URLSearchParams();
let fragment = "";
let searchOnBar = "";
let showing = { url: byId("bar").dataset.url, timestamp: byId("bar").dataset.timestamp, title: "", hash: "" };
let latestUpdate = 0;

function readFragment() {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (/^\d+$/.test(fields.get("page")) && "document" in byId("bar").dataset) {
    const reader = new URL(byId("to-read").href);
    if (fields.get("q")) reader.searchParams.set("q", fields.get("q"));
    reader.hash = `page=${fields.get("page")}`;
    location.replace(reader);
  } else if (fields.get("q")) {
    search = new URLSearchParams([...fields].filter(([name]) => name === "q" || name === "any"));
    update();
  } else {
    fragment = location.hash;
  }
}

async function update() {
  const thisUpdate = ++latestUpdate;
  const { url, timestamp, origin, title, hash } = showing;
  const wanted = String(search);
  if (byId("bar").dataset.url !== url || byId("bar").dataset.timestamp !== timestamp || searchOnBar !== wanted) {
    const page = new URLSearchParams({ url, timestamp, ...(origin && { origin }) });
    const response = await fetch(`${frame.dataset.bar}?${page}&${wanted}`);
    const markup = await response.text();
    if (!response.ok || thisUpdate !== latestUpdate) return;
    replaceBar(markup);
    searchOnBar = wanted;
  }
  const bar = byId("bar");
  const carried = wanted && `#${wanted}`;
  for (const link of bar.querySelectorAll("[data-keeps-query]")) {
    link.setAttribute("href", link.getAttribute("href").split("#")[0] + carried);
  }
  document.title = `${title || bar.dataset.url} · ${bar.dataset.date}`;
  history.replaceState(null, "", bar.dataset.address + (hash.startsWith("#") ? hash : carried));
  tellFrame({ archive: "highlight", terms: JSON.parse(bar.dataset.terms) });
}

function replaceBar(markup) {
  const hadFocus = byId("bar").contains(document.activeElement);
  byId("bar").outerHTML = markup;
  if (hadFocus) frame.focus();
}

// A very long history takes a while to read, so the page comes without it.
async function completeBar() {
  const bar = byId("bar");
  const { url, timestamp } = bar.dataset;
  const response = await fetch(`${frame.dataset.bar}?${new URLSearchParams({ url, timestamp })}`);
  const markup = await response.text();
  // Not under the hands of a reader who is typing a search or copying the citation.
  while (bar.contains(document.activeElement)) await new Promise((resume) => setTimeout(resume, 200));
  if (response.ok && bar.isConnected) replaceBar(markup);
}

function tellFrame(message) {
  frame.contentWindow.postMessage(message, "*");
}

function fillCitation() {
  const title = showing.title.trim().slice(0, 300);
  byId("cited-title").textContent = title && `“${title}”. `;
  byId("cited-address").textContent = location.origin + byId("bar").dataset.address;
  byId("copied").textContent = "";
}

async function copy(element) {
  byId("copied").textContent = ""; // so that a screen reader announces each copy
  getSelection().selectAllChildren(element);
  // Over plain HTTP beyond localhost, there is only the older way.
  const copied = await navigator.clipboard?.writeText(element.textContent).then(() => true, () => false);
  byId("copied").textContent = copied || document.execCommand("copy") ? "Copied." : "It is selected: copy it with your keyboard.";
}

addEventListener("click", (event) => {
  const control = event.target.closest("button, .skip");
  if (control?.id === "cite") fillCitation();
  else if (control?.dataset.copies) copy(byId(control.dataset.copies));
  else if (control?.id === "forget") {
    search = new URLSearchParams();
    update();
  } else if (control?.matches(".skip")) {
    event.preventDefault();
    frame.focus();
  }
});

// A click in the frame never reaches this document, so the citation would stay open over the page.
addEventListener("blur", () => document.activeElement === frame && byId("citing")?.hidePopover());

addEventListener("hashchange", () => {
  readFragment();
  if (fragment || !location.hash) tellFrame({ archive: "scroll", hash: fragment });
  fragment = "";
});

addEventListener("message", ({ source, origin, data }) => {
  if (source !== frame.contentWindow) return;
  if (data?.archive === "step" && ["prev", "next"].includes(data.rel)) {
    document.querySelector(`#bar a[rel="${data.rel}"]`)?.click();
  } else if (data?.archive === "showing") {
    const { url, timestamp, title, hash } = data;
    if (![url, timestamp, title, hash].every((value) => typeof value === "string")) return;
    if (fragment) tellFrame({ archive: "scroll", hash: fragment });
    showing = { url, timestamp, origin, title, hash: fragment || hash };
    fragment = "";
    update();
  }
});

readFragment();
if ("partial" in byId("bar").dataset && !search.has("q")) completeBar();

// The frame may have reported before this script was listening.
tellFrame({ archive: "report" });

// The space bar and the arrow keys should scroll the page, as they would without the bar.
frame.focus();
