// Part of the injected script (see inside.js): keeps the reader in the frame, and the bar informed.

const [above, outermost] = [self.parent, self.top]; // a page's own globals may hide these later
const underTheBar = !inWorker && above === outermost;
const nativeFetch = self.fetch.bind(self);
let route = null; // a captured URL that the page has moved to without loading it

function tellBar(message) {
  if (underTheBar) outermost.postMessage(message, parse(settings.address).origin);
}

function report() {
  const { url, timestamp } = settings;
  tellBar({ archive: "showing", url: route ?? url, timestamp, title: document.title, hash: location.hash });
}

// The bar's address must open again, so it follows a client-side route only if that was captured.
async function followRoute() {
  const here = () => location.href.split("#")[0];
  const address = here();
  const url = original(parse(address)).href;
  if (!underTheBar || url === (route ?? settings.url)) return report();
  const answer = await nativeFetch(address, { method: "HEAD" }).catch(() => null);
  if (address !== here()) return;
  if (answer?.ok) route = url;
  report();
}

function childFrame(name) {
  return [...document.querySelectorAll("frame, iframe")].find((frame) => frame.name === name);
}

// The sandbox lets a page navigate only itself and its own frames. A link with any other target is
// passed upwards, until it meets the frame that it names or the page under the bar.
function openIn(url, target) {
  const frame = childFrame(target);
  if (frame) frame.src = url;
  else if (underTheBar || target === "_self") location.assign(mapUrl(url));
  else above.postMessage({ archive: "open", url, target }, "*");
}

const liveUrl = (written) => original(parse(absoluteUrl(written))).href;
const targetOf = (element) => element.getAttribute("target") || document.querySelector("base[target]")?.target;

function onClick(event) {
  const link = event.composedPath().find((node) => node.matches?.("a[href], area[href]"));
  if (!link || event.defaultPrevented || !/^https?:/.test(link.href)) return;
  const written = link.getAttribute("href");
  if (mapUrl(written) !== written) link.href = written;
  const target = targetOf(link);
  if (!target || target === "_self" || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openIn(liveUrl(link.href), target);
}

function keepInFrame(form) {
  const target = targetOf(form);
  if (target && !childFrame(target)) form.setAttribute("target", "_self");
}

// `location` can't be wrapped, but where a page has an origin the browser announces its navigations.
function onNavigate(event) {
  const { url, sameDocument } = event.destination;
  if (sameDocument || !event.cancelable || event.formData || mapUrl(url) === url) return;
  event.preventDefault();
  const move = event.navigationType === "replace" ? "replace" : "assign";
  setTimeout(() => location[move](mapUrl(url)));
}

function hookNavigation() {
  wrap(self, "open", (_, [url, target]) => {
    // A pop-up that no click asked for must not take the reader away from the page.
    const wanted = navigator.userActivation?.isActive || /^_(self|top|parent)$/.test(target) || childFrame(target);
    if (url && wanted && /^https?:/.test(absoluteUrl(url))) openIn(liveUrl(url), target || "_blank");
    return null;
  });
  wrap(HTMLFormElement.prototype, "submit", (native, _, form) => {
    keepInFrame(form);
    native();
  });
  for (const name of ["pushState", "replaceState"]) {
    wrap(History.prototype, name, (native, [state, title, url]) => {
      try {
        native(state, title, url == null ? url : mapUrl(url));
      } catch (error) {
        if (error.name !== "SecurityError" || isolated()) throw error;
        native(state, title); // some browsers let no sandboxed page change its path
      }
      dispatchEvent(new Event("archive-route"));
    });
  }
}

function onKey(event) {
  const rel = { "[": "prev", "]": "next" }[event.key];
  const [field] = event.composedPath();
  const typing = field.isContentEditable || field.matches?.("input, textarea, select");
  const shortcut = event.metaKey || (event.ctrlKey && !event.altKey);
  if (rel && !typing && !shortcut) tellBar({ archive: "step", rel });
}

function onMessage(event) {
  const { data, source } = event;
  const fromBar = source === outermost;
  if (fromBar && data?.archive === "highlight") highlight(data.terms);
  else if (fromBar && data?.archive === "report") report();
  else if (fromBar && data?.archive === "scroll") location.replace(location.href.split("#")[0] + (data.hash || "#"));
  else if (data?.archive === "open" && /^https?:/.test(data.url)) openIn(data.url, data.target);
  else return;
  event.stopImmediatePropagation(); // not meant for the page's own listeners
}

function listenForLinks() {
  addEventListener("click", onClick);
  addEventListener("submit", ({ target }) => keepInFrame(target), true);
  self.navigation?.addEventListener("navigate", onNavigate);
}

function listenAsPage() {
  for (const moment of ["DOMContentLoaded", "pageshow", "hashchange"]) addEventListener(moment, report);
  for (const moment of ["popstate", "archive-route"]) addEventListener(moment, followRoute);
  addEventListener("keydown", onKey);
  addEventListener("message", onMessage);
}
