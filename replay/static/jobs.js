// Keeps the list of crawl jobs up to date: often while one is running, and now and then otherwise.
"use strict";

const refreshing = document.getElementById("refreshing");
refreshing.hidden = false;

async function refresh() {
  const response = await fetch(location.href);
  if (!response.ok) throw new Error(response.statusText);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").getElementById("jobs");
  const shown = document.getElementById("jobs");
  if (fresh.isEqualNode(shown)) return;
  const focused = shown.contains(document.activeElement) && document.activeElement.id;
  shown.replaceWith(fresh);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

async function watch() {
  if (!document.hidden && refreshing.querySelector("input").checked) {
    const problem = await refresh().then(() => "", () => "The server is not answering, so they may be old.");
    refreshing.querySelector("[role=status]").textContent = problem;
  }
  later();
}

function later() {
  setTimeout(watch, document.querySelector(".run.running, .run.paused") ? 1500 : 5000);
}

later();
