"""The scripts that run inside a page. They are short enough to live beside the code that calls them."""

PREPARE = """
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
"""

CHANGES = """() => [window[Symbol.for("heritrix")]?.changes ?? 0, document.readyState]"""

LOOK = """() => {
  const links = [...(window[Symbol.for("heritrix")]?.opened ?? [])];
  const texts = [document.body?.innerText ?? ""];
  const search = (root) => {
    for (const element of root.querySelectorAll("*")) {
      if (element.matches("a, area") && typeof element.href === "string") links.push(element.href);
      if (!element.shadowRoot) continue;
      for (const child of element.shadowRoot.childNodes) {
        if (child.nodeType === Node.TEXT_NODE) texts.push(child.data);
        else if (child.matches?.(":not(style, script)")) texts.push(child.innerText ?? "");
      }
      search(element.shadowRoot);
    }
  };
  search(document);
  return {
    html: document.documentElement?.outerHTML ?? "",
    text: texts[0],
    shadowText: texts.slice(1).join("\\n"),
    links: links.join("\\n"),
  };
}"""

# A screen at a time, since lazy images and virtual lists load only what comes into view.
SCROLL = """async () => {
  const panes = [...document.querySelectorAll("body, body *")].filter(
    (pane) => pane.scrollHeight > pane.clientHeight + 8
      && /auto|scroll/.test(getComputedStyle(pane).overflowY));
  let moved = false;
  for (const pane of [document.scrollingElement, ...panes.slice(0, 20)].filter(Boolean)) {
    const before = pane.scrollTop;
    pane.scrollBy({ top: Math.min(pane.clientHeight, innerHeight), behavior: "instant" });
    moved ||= pane.scrollTop > before;
  }
  await new Promise((done) => {
    requestAnimationFrame(() => requestAnimationFrame(done));
    setTimeout(done, 200);
  });
  return moved;
}"""

# The key names an entry in the tab's history. It stays the same when a page only replaces its address.
PLACE = """() => [window[Symbol.for("heritrix")]?.navigation?.currentEntry?.key ?? "", location.href]"""

RETURN_TO_PLACE = """(key) => { window[Symbol.for("heritrix")]?.navigation?.traverseTo(key); }"""

LINK_OF = """(element) => element.closest("a[href]")?.href ?? null"""

GO_TO_ROUTE = "(route) => { location.hash = route; }"
