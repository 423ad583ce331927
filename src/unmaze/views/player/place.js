// The reader's place, kept in the page's address as `#view=2&steps=40,7`, so that it survives a reload.

const SAVE_EVERY = 100; // milliseconds: browsers refuse more frequent changes of the address

/** The step at which each chapter was left. */
let stepsByChapter = [];
let saving = null;

/** Take the steps from an address, and return the chapter that it names. */
function readPlace(address, chapters) {
  const place = new URLSearchParams(new URL(address).hash.slice(1)), whole = (text) => Math.max(0, parseInt(text) || 0);
  stepsByChapter = (place.get("steps") ?? "").split(",").slice(0, chapters).map(whole);
  return Math.min(Math.max(whole(place.get("view")), 1), chapters) - 1;
}

/** Write the address at once; or, if it was written just now, in a moment. */
function savePlace() {
  const view = byId("chapter").selectedIndex + 1;
  const hash = view > 1 || stepsByChapter.some(Boolean) ? `#view=${view}&steps=${stepsByChapter}` : "";
  // A notebook's frame has no address of its own.
  if (saving || hash === location.hash || location.protocol === "about:") return;
  history.replaceState(null, "", location.href.split("#")[0] + hash);
  saving = setTimeout(() => {
    saving = null;
    savePlace();
  }, SAVE_EVERY);
}
