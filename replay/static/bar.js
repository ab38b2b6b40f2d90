// Keeps the bar, the title and the address in step with the page in the frame.
// The frame is untrusted: what it says is only ever sent to the server as a question, or shown as text.
"use strict";

const frame = document.getElementById("page");
let latestReport = 0;

async function follow({ url, timestamp, title, hash }) {
  const report = ++latestReport;
  let bar = document.getElementById("bar");
  if (bar.dataset.url !== url || bar.dataset.timestamp !== timestamp) {
    const response = await fetch(`${frame.dataset.bar}?${new URLSearchParams({ url, timestamp })}`);
    const markup = await response.text();
    if (!response.ok || report !== latestReport) return;
    bar.outerHTML = markup;
    bar = document.getElementById("bar");
  }
  document.title = `${title || bar.dataset.url} · ${bar.dataset.date}`;
  history.replaceState(null, "", bar.dataset.address + (hash.startsWith("#") ? hash : ""));
}

function tellFrame(message) {
  frame.contentWindow.postMessage(message, "*");
}

// The server never sees a fragment, so it is handed to the frame once that is ready.
let fragment = location.hash;
addEventListener("hashchange", () => tellFrame({ archive: "scroll", hash: location.hash }));

addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  if (data?.archive === "step" && ["prev", "next"].includes(data.rel)) {
    document.querySelector(`#bar a[rel="${data.rel}"]`)?.click();
  } else if (data?.archive === "showing") {
    if (![data.url, data.timestamp, data.title, data.hash].every((value) => typeof value === "string")) return;
    if (fragment) tellFrame({ archive: "scroll", hash: fragment });
    follow({ ...data, hash: fragment || data.hash });
    fragment = "";
  }
});

// The frame may have reported before this script was listening.
tellFrame({ archive: "report" });

// The space bar and the arrow keys should scroll the page, as they would without the bar.
frame.focus();
document.querySelector(".skip").addEventListener("click", (event) => {
  event.preventDefault();
  frame.focus();
});
