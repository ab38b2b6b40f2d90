// A screen at a time, since lazy images and virtual lists load only what comes into view.
async () => {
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
}
