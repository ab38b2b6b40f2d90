// Keyboard shortcuts for every view: "/" goes to the search box, "[" and "]" to the previous and next,
// "j" and "k" down and up a list of results.
"use strict";

addEventListener("keydown", (event) => {
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey); // AltGr reports both Ctrl and Alt
  if (shortcut || event.target.closest("input, textarea, select")) return;
  if (event.key === "/") {
    event.preventDefault();
    const box = document.querySelector(".search input");
    box?.focus();
    box?.select();
  } else if (event.key === "[" || event.key === "]") {
    document.querySelector(`a[href][rel="${event.key === "[" ? "prev" : "next"}"]`)?.click();
  } else if (event.key === "j" || event.key === "k") {
    const hits = [...document.querySelectorAll(".hit")];
    const current = hits.indexOf(event.target.closest(".hit"));
    hits[current + (event.key === "j" ? 1 : -1)]?.querySelector("a").focus();
  }
});
