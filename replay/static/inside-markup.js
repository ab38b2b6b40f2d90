// Part of the injected script (see inside.js): the URLs in attributes, CSS and HTML that scripts write.

const URL_ATTRIBUTES = {
  src: /^(img|script|i?frame|embed|input|track|video|audio|source)$/,
  href: /^(a|area|link|base|image|use|feimage|script)$/,
  "xlink:href": /^(a|image|use|feimage|script)$/,
  action: /^form$/,
  formaction: /^(button|input)$/,
  poster: /^video$/,
  data: /^object$/,
  background: /^(body|table|t[rdh])$/,
};
const CSS_URL = /(url\(\s*|@import\s*(?=["']))(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"')]+))/gi;
const SRCSET_CANDIDATE = /([^\s,]\S*?)(,+(?=\s|$)|\s[^,]*|$)/g;
// A comment, or a start tag with its attributes. A quote opens a value only after "=".
const TAG = /<!--[^]*?(?:-->|$)|<([a-z][^\s/>]*)(?![^\s/>])((?:=\s*"[^"]*"|=\s*'[^']*'|=(?!\s*["'])|[^>=])*)>/gi;
const ATTRIBUTE = /([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;
const RAW_TEXT = /^(script|style|textarea|title|xmp)$/;

function mapCss(css, base) {
  if (typeof css !== "string" || !/url\(|@import/i.test(css)) return css;
  return css.replace(CSS_URL, (whole, lead, double, single, bare) => {
    const url = double ?? single ?? bare;
    const mapped = mapUrl(url, base);
    return mapped === url ? whole : `${lead}"${mapped}"`;
  });
}

function mapSrcset(srcset) {
  return String(srcset).replace(SRCSET_CANDIDATE, (_, url, rest) => mapUrl(url) + rest);
}

// A srcdoc frame has a window of its own, so it needs this script too.
function mapSrcdoc(html) {
  if (String(html).includes(settings.element)) return html;
  return mapHtml(html).replace(/^(\s*<!doctype[^>]*>)?/i, (doctype) => doctype + settings.element);
}

// `tag` and `name` are in lower case.
function mapAttribute(tag, name, value) {
  if (Object.hasOwn(URL_ATTRIBUTES, name)) return URL_ATTRIBUTES[name].test(tag) ? mapUrl(value) : value;
  if (name === "style") return mapCss(value);
  if (name === "srcset" || name === "imagesrcset") return mapSrcset(value);
  if (name === "srcdoc" && tag === "iframe") return mapSrcdoc(value);
  return name === "integrity" ? "" : value;
}

function decodeEntities(text) {
  if (!text.includes("&")) return text;
  // The tag has no attribute that we map, so this does not come back here.
  const markup = `<p title="${text.replaceAll('"', "&quot;")}">`;
  return new DOMParser().parseFromString(markup, "text/html").body.firstChild.title;
}

function mapAttributes(tag, attributes) {
  return attributes.replace(ATTRIBUTE, (whole, name, double, single, bare) => {
    const written = double ?? single ?? bare;
    if (!written || !/(src|href|action|poster|data|background|style|srcset|srcdoc|integrity)$/i.test(name)) return whole;
    const value = decodeEntities(written);
    const mapped = mapAttribute(tag, name.toLowerCase(), value);
    return mapped === value ? whole : `${name}="${mapped.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
  });
}

// Works on the text, because document.write is given pieces that no parser would hand back unchanged.
function mapHtml(value) {
  const html = String(value);
  const tags = new RegExp(TAG);
  let result = "";
  let done = 0;
  for (let found; (found = tags.exec(html)); ) {
    if (!found[1]) continue;
    const tag = found[1].toLowerCase();
    result += `${html.slice(done, found.index)}<${found[1]}${mapAttributes(tag, found[2])}>`;
    done = tags.lastIndex;
    if (!RAW_TEXT.test(tag)) continue;
    const length = html.slice(done).search(new RegExp(`</${tag}|$`, "i"));
    const text = html.slice(done, done + length);
    result += tag === "style" ? mapCss(text) : text;
    tags.lastIndex = done += length;
  }
  return result + html.slice(done);
}
