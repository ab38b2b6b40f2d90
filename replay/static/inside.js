// Runs first in every archived page. It tells the bar what is showing, and keeps links inside the frame.
(() => {
  "use strict";
  const script = document.currentScript;
  const { url, timestamp, address } = script.dataset;
  const [above, outermost] = [window.parent, window.top]; // a page's own globals may hide these later
  script.remove(); // pages look for "the first script" and expect their own

  // No Content-Security-Policy covers WebRTC.
  delete window.RTCPeerConnection;
  delete window.webkitRTCPeerConnection;

  // Over plain HTTP beyond localhost, browsers don't tell the server that a visit is top-level.
  if (outermost === window) {
    window.stop();
    location.replace(address + location.hash);
    return;
  }

  const underTheBar = above === outermost;
  function report() {
    const showing = { archive: "showing", url, timestamp, title: document.title, hash: location.hash };
    if (underTheBar) outermost.postMessage(showing, location.origin);
  }
  for (const moment of ["DOMContentLoaded", "pageshow", "hashchange"]) addEventListener(moment, report);

  function childFrame(name) {
    return [...document.querySelectorAll("frame, iframe")].find((frame) => frame.name === name);
  }

  // The sandbox lets a page navigate only itself and its own frames. A link with any other target is
  // passed upwards, until it meets the frame that it names or the page under the bar.
  function open(href, target) {
    const frame = childFrame(target);
    if (frame) frame.src = href;
    else if (underTheBar) location.assign(href);
    else above.postMessage({ archive: "open", href, target }, "*");
  }

  addEventListener("click", (event) => {
    const link = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
    if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const target = link.target || document.querySelector("base[target]")?.target;
    if (!target || target === "_self" || !/^https?:/.test(link.href)) return;
    event.preventDefault();
    open(link.href, target);
  });

  addEventListener("keydown", (event) => {
    const rel = { "[": "prev", "]": "next" }[event.key];
    const [field] = event.composedPath();
    const typing = field.isContentEditable || field.matches?.("input, textarea, select");
    const shortcut = event.metaKey || (event.ctrlKey && !event.altKey);
    if (rel && underTheBar && !typing && !shortcut) outermost.postMessage({ archive: "step", rel }, location.origin);
  });

  addEventListener("message", (event) => {
    const request = event.data?.archive;
    if (request === "report") report();
    else if (request === "scroll") location.replace(location.href.split("#")[0] + (event.data.hash || "#"));
    else if (request === "open" && String(event.data.href).startsWith(`${location.origin}/`)) {
      open(event.data.href, event.data.target);
    } else return;
    event.stopImmediatePropagation(); // not meant for the page's own listeners
  });
})();
