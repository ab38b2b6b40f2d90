// Part of the injected script (see inside.js): marks the words of a search without changing the document.

const MOST_MARKS = 2000;
const UNSPACED = "\\u0e01-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3005-\\u31ff\\u3400-\\u9fff\\uac00-\\ud7af";
// As in the index, a character of a script without spaces is a word by itself.
const WORD = new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}\\u00ad])+`, "gu");
const VARIANTS = {
  "\u00df": "ss", "\u00e6": "ae", "\u0153": "oe", "\u00f8": "o", "\u0142": "l", "\u0111": "d", "\u00f0": "d",
  "\u0127": "h", "\u0131": "i", "\u03c2": "\u03c3", "\u06cc": "\u064a", "\u06a9": "\u0643",
};
let markStyle = null;
let marked = "";

function fold(word) {
  const bare = word.normalize("NFKD").toLowerCase().replace(/[\p{Mn}\u00ad\u0640]/gu, "");
  return bare.replace(/[^ -~]/g, (letter) => VARIANTS[letter] ?? letter);
}

// A term is one word or several, and may end in "*".
function readTerm(term) {
  return { words: (term.normalize("NFC").match(WORD) ?? []).map(fold), isPrefix: term.endsWith("*") };
}

function* visibleWords() {
  const walker = document.createTreeWalker(document.body ?? document, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    if (RAW_TEXT.test(node.parentNode.localName)) continue;
    for (const found of node.data.matchAll(WORD)) {
      yield { node, start: found.index, end: found.index + found[0].length, word: fold(found[0]) };
    }
  }
}

function findTerms(terms) {
  const ranges = [];
  const words = terms.length ? [...visibleWords()] : [];
  for (let at = 0; at < words.length && ranges.length < MOST_MARKS; at++) {
    for (const term of terms) {
      const last = term.words.length - 1;
      const fits = (word, index) =>
        term.isPrefix && index === last ? words[at + index]?.word.startsWith(word) : words[at + index]?.word === word;
      if (last < 0 || !term.words.every(fits)) continue;
      const range = document.createRange();
      range.setStart(words[at].node, words[at].start);
      range.setEnd(words[at + last].node, words[at + last].end);
      ranges.push(range);
    }
  }
  return ranges;
}

function highlight(terms) {
  if (!Array.isArray(terms) || !self.CSS?.highlights) return;
  if (document.readyState === "loading") return addEventListener("DOMContentLoaded", () => highlight(terms));
  if (!markStyle) {
    markStyle = new CSSStyleSheet();
    markStyle.replaceSync("::highlight(archive-search) { background: #ffe066; color: #000 }");
  }
  if (!document.adoptedStyleSheets.includes(markStyle)) document.adoptedStyleSheets.push(markStyle);
  const ranges = findTerms(terms.map(String).map(readTerm));
  CSS.highlights.set("archive-search", new NativeHighlight(...ranges));
  // Only new words move the page, and never away from a fragment that the reader asked for.
  const first = ranges.find(isWithinReach) ?? ranges.find((range) => range.getClientRects().length);
  if (first && marked !== String(terms) && !location.hash) reveal(first);
  if (first || !terms.length) marked = String(terms);
}

// A phone's layout keeps its menus beside the screen, where scrolling would show nothing.
function isWithinReach(range) {
  const { left, right, width } = range.getBoundingClientRect();
  const isShown = getComputedStyle(range.startContainer.parentElement).visibility === "visible";
  return isShown && width > 0 && right > 0 && left < innerWidth;
}

function reveal(range) {
  range.startContainer.parentElement.scrollIntoView({ block: "nearest", behavior: "instant" });
  const { top, bottom } = range.getBoundingClientRect();
  if (top < 0 || bottom > innerHeight * 0.8) scrollBy({ top: top - innerHeight / 3, behavior: "instant" });
}
