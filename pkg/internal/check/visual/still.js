// Brings a page to rest, and answers with the name of a dev server's error overlay if one is showing.
(async () => {
  const roots = [];
  const collect = (root) => {
    roots.push(root);
    for (const element of root.querySelectorAll("*")) {
      const inner = element.shadowRoot || element.contentDocument;
      if (inner) collect(inner);
    }
  };
  collect(document);

  // A request that hangs would keep the fonts from ever being ready.
  await Promise.race([Promise.all(roots.map((root) => root.fonts?.ready)), new Promise((done) => setTimeout(done, 500))]);

  for (const root of roots) {
    root.activeElement?.style?.setProperty("caret-color", "transparent", "important");
    for (const video of root.querySelectorAll("video")) {
      video.pause();
      if (video.currentTime > 0) video.currentTime = 0;
    }
    for (const animation of root.getAnimations()) {
      try {
        animation.finish();
      } catch {
        animation.cancel(); // it has no end
      }
    }
  }

  const overlays = "vite-error-overlay, #webpack-dev-server-client-overlay, [data-nextjs-dialog-overlay]";
  const overlay = roots.map((root) => root.querySelector(overlays)).find((found) => found?.checkVisibility());
  return overlay ? overlay.id || overlay.localName : "";
})()
