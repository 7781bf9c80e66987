// Scrolls through a page down to a limit, so that what waits to be seen is drawn, and measures it.
async (limit) => {
  const page = document.scrollingElement ?? document.documentElement;
  const jump = (top) => {
    scrollTo({ top, behavior: "instant" });
    // An observer is told after one frame, and draws in the next.
    return new Promise((done) => {
      requestAnimationFrame(() => requestAnimationFrame(done));
      setTimeout(done, 250);
    });
  };
  const seen = Symbol.for("scrolled to");
  window[seen] ??= innerHeight;
  while (window[seen] < Math.min(page.scrollHeight, limit)) {
    await jump(window[seen]);
    window[seen] += Math.max(innerHeight, 200);
  }
  if (scrollY > 0 && limit > innerHeight) await jump(0);

  // An app often fills the window and scrolls its main panel instead.
  let hidden = 0;
  if (page.scrollHeight <= innerHeight) {
    for (const panel of document.querySelectorAll("body, body *")) {
      const large = panel !== page && panel.clientWidth * panel.clientHeight * 2 >= innerWidth * innerHeight;
      if (large && /auto|scroll/.test(getComputedStyle(panel).overflowY)) {
        hidden = Math.max(hidden, panel.scrollHeight - panel.clientHeight);
      }
    }
  }
  return { Page: Math.max(page.scrollHeight, innerHeight), Hidden: hidden };
}
