// Runs before a page's own scripts: closes the ways round the crawler, and notes changes and pop-ups.
for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
window.print = () => {};
(() => {
  const watch = (window[Symbol.for("heritrix")] = { changes: 0, opened: [], navigation: window.navigation });
  new MutationObserver(() => watch.changes++).observe(document, {
    subtree: true, childList: true, characterData: true,
  });
  window.open = (url) => {
    if (url) watch.opened.push(new URL(url, document.baseURI).href);
    return null;
  };
})();
