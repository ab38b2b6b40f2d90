// Runs first in every archived page. injected.py joins the inside-*.js parts and this one into the body of
// `function archive(inherited)`. It makes pages work; the Content-Security-Policy is what contains them.
//
// The settings come from the script's element, or are `inherited` by a worker or a blank frame:
//   url, timestamp   the capture that is showing
//   address          its citable address in the app
//   root, moment     any URL is at <root>/web/<moment>mp_/<url>
//   site             the origin that this one stands in for; empty in the path mapping

const SETTINGS = Symbol.for("archive settings");
// A frame keeps its first, blank window for a page of the same origin, and our wrappers with it.
const isHooked = SETTINGS in self;
if (!isHooked) Object.defineProperty(self, SETTINGS, { value: {} });
const settings = Object.assign(self[SETTINGS], inherited ?? readElement(document.currentScript));

function readElement(script) {
  script.remove(); // pages look for "the first script" and expect their own
  const { root, address, timestamp } = script.dataset;
  const element = script.outerHTML;
  const addresses = { root: parse(root, script.src).href.replace(/\/$/, ""), address: parse(address, script.src).href };
  const base = /^https?:/.test(location.href) ? location.href : script.src;
  return { ...script.dataset, ...addresses, element, base, shift: clockShift(timestamp) };
}

function hookEverywhere() {
  removeEscapes();
  setClock();
  hookRequests();
  hookWorkers();
}

function hookWindow() {
  hookAttributes();
  hookMarkup();
  hookStyles();
  hookFrames();
  hookNavigation();
  ignoreDomainChanges();
  if (self.origin === "null") provideStandIns();
  else confineCookies();
}

if (outermost === self) {
  // Over plain HTTP beyond localhost, browsers don't tell the server that a visit is top-level.
  self.stop();
  location.replace(settings.address + location.hash);
  return;
}
if (!isHooked) hookEverywhere();
if (inWorker) return;
if (!isHooked) hookWindow();
watch(document);
listenForLinks();
if (!inherited) {
  mapImports();
  listenAsPage();
}
