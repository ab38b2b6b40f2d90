// Part of the injected script (see inside.js): requests that scripts make, workers, and modules.

function hookRequests() {
  mapArgument(self, "Request", 0, (input) => (isRequest(input) ? input : absoluteUrl(input)));
  wrap(self, "fetch", (native, [input, options]) => {
    if (!isRequest(input)) input = absoluteUrl(input);
    // A rewritten style sheet has another hash, and an opaque origin may send no credentials.
    const changes = isolated() ? { integrity: "" } : { integrity: "", credentials: "omit", mode: "cors" };
    return native(input, isRequest(options) ? new NativeRequest(options, changes) : { ...options, ...changes });
  });
  mapArgument(self.XMLHttpRequest?.prototype, "open", 1, absoluteUrl);
  mapArgument(self.Navigator?.prototype, "sendBeacon", 0, absoluteUrl);
  mapArgument(self.Worklet?.prototype, "addModule", 0, absoluteUrl);
  mapArgument(self, "SharedWorker", 0, absoluteUrl);
  wrap(self, "EventSource", (native, [url]) => native(absoluteUrl(url)));
  wrap(self, "importScripts", (native, urls) => native(...urls.map(absoluteUrl)));
  if (!isolated()) mapSetter(self.XMLHttpRequest?.prototype, "withCredentials", () => false);
}

function isRequest(input) {
  return Object.prototype.toString.call(input) === "[object Request]";
}

// A worker's script is not rewritten: it is loaded by a small one that first runs ours.
function hookWorkers() {
  const inUse = new Set();
  const asData = (source) => `data:text/javascript,${encodeURIComponent(source)}`;
  const asBlob = (source) => NativeURL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  wrap(self, "Worker", (native, [url, options]) => {
    const script = absoluteUrl(url);
    const ours = sourceFor(/^https?:/.test(script) ? script : currentBase());
    if (script.startsWith("blob:")) inUse.add(script);
    if (options?.type !== "module") {
      return native(asBlob(`${ours}importScripts(${JSON.stringify(script)});`), options);
    }
    const imports = `import ${JSON.stringify(asData(ours))}; import ${JSON.stringify(script)};`;
    return native(isolated() ? asBlob(imports) : asData(imports), options);
  });
  // Pages revoke a worker's blob at once, which is before our script has asked for it.
  wrap(NativeURL, "revokeObjectURL", (native, [url]) => (inUse.has(url) ? undefined : native(url)));
  if (inWorker) provide(self, "location", parse(settings.base));
}

// `import` can't be wrapped, but an import map can send whole schemes into the archive.
function mapImports() {
  // Firefox takes only one import map, and that must be the page's own.
  if (navigator.userAgent.includes("Firefox/")) return;
  const home = parse(settings.root).origin;
  const own = isolated() ? `${home}/` : `${prefixForAll()}${siteOrigin()}/`;
  const imports = {
    "http://": `${prefixForAll()}http://`,
    "https://": `${prefixForAll()}https://`,
    [`${siteOrigin()}/`]: own,
    [`${home}/`]: own,
    [`${settings.root}/`]: `${settings.root}/`,
  };
  const element = document.createElement("script");
  element.type = "importmap";
  element.textContent = JSON.stringify({ imports });
  (document.head ?? document.documentElement)?.appendChild(element).remove();
}

// No Content-Security-Policy covers WebRTC, and a service worker would outlive the visit.
function removeEscapes() {
  delete self.RTCPeerConnection;
  delete self.webkitRTCPeerConnection;
  delete (self.Navigator ?? self.WorkerNavigator).prototype.serviceWorker;
}
