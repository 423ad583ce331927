// The controls.

const recordings = JSON.parse(byId("recordings").textContent);
const [chooser, slider, speed] = ["chapter", "slider", "speed"].map(byId);

let recording, showStep, nearestNode, solutionSteps, at = 0, animation = null;

const lastStep = () => recording.steps.length - 1;

function openChapter() {
  pause();
  const chapter = chooser.selectedIndex;
  for (const part of document.querySelectorAll("[data-chapters]")) part.hidden = !part.matches(`[data-chapters~="${chapter}"]`);
  recording = recordings[chapter] && unpack(recordings[chapter]);
  byId("player").hidden = byId("keys").hidden = byId("below").hidden = !recording;
  byId("screen").classList.toggle("playing", Boolean(recording));
  savePlace();
  if (!recording) return;
  solutionSteps = findSolutions(recording);
  byId("previous").hidden = byId("next").hidden = !solutionSteps.length && !hasMoreInGallery();
  showStep = makeScene(recording);
  slider.max = lastStep();
  // As wide as it will ever be, so that the slider does not move under the pointer.
  byId("position").style.minWidth = `${2 * figure(lastStep()).length + 2}ch`;
  goTo(stepsByChapter[chapter] ?? 0);
}

/** The steps at which a search meets a solution. A path's only solution is its end. */
function findSolutions({ steps }) {
  const isFind = (step) => step?.kind === "solution" || step?.kind === "record";
  return [...steps.keys()].filter((at) => isFind(steps[at]) && !(isFind(steps[at + 1]) && steps[at + 1].node === steps[at].node));
}

const nextSolution = () => solutionSteps.find((step) => step > at);
const previousSolution = () => solutionSteps.findLast((step) => step < at);

// After the last solution of a replay, the next ones are those of the gallery.
const gallery = recordings.findIndex((data) => data?.search === "solutions");
const hasMoreInGallery = () => recording.search === "backtrack" && solutionSteps.length < recordings[gallery]?.steps.length;

function goToNextSolution() {
  if (nextSolution() !== undefined || !hasMoreInGallery()) return seek(nextSolution() ?? at);
  stepsByChapter[gallery] = solutionSteps.length;
  chooser.selectedIndex = gallery;
  openChapter();
}

function goTo(step) {
  slider.value = at = Math.max(0, Math.min(step, lastStep()));
  const first = Number(recording.search === "solutions");
  byId("position").textContent = `${figure(first + at)} / ${figure(first + lastStep())}`;
  byId("next").disabled = nextSolution() === undefined && !hasMoreInGallery();
  byId("previous").disabled = previousSolution() === undefined;
  nearestNode = showStep(at);
  stepsByChapter[chooser.selectedIndex] = at;
  savePlace();
}

function play() {
  goTo(at === lastStep() ? 0 : at + 1);
  let owed = 0, before = performance.now();
  const frame = () => {
    const now = performance.now();
    // A hidden tab gets no frames, and should not leap ahead when it comes back.
    owed += (Math.min(now - before, 250) / 1000) * speed.value;
    before = now;
    if (owed >= 1) goTo(at + Math.floor(owed));
    owed %= 1;
    at === lastStep() ? pause() : (animation = requestAnimationFrame(frame));
  };
  animation = requestAnimationFrame(frame);
  byId("play").textContent = "Pause";
}

function pause() {
  cancelAnimationFrame(animation);
  animation = null;
  byId("play").textContent = "Play";
}

function seek(step) {
  pause();
  goTo(step);
}

function changeSpeed(by) {
  speed.selectedIndex = Math.max(0, Math.min(speed.selectedIndex + by, speed.length - 1));
  byId("player").style.setProperty("--slide", `${Math.min(0.25, 0.75 / speed.value)}s`);
}

const BUTTONS = {
  start: () => seek(0),
  back: () => seek(at - 1),
  play: () => (animation ? pause() : play()),
  step: () => seek(at + 1),
  end: () => seek(lastStep()),
  previous: () => seek(previousSolution() ?? at),
  next: goToNextSolution,
};
const KEYS = {
  Home: BUTTONS.start, ArrowLeft: BUTTONS.back, " ": BUTTONS.play, ArrowRight: BUTTONS.step, End: BUTTONS.end,
  PageUp: BUTTONS.back, PageDown: BUTTONS.step, // a presenter's remote
  p: BUTTONS.previous, P: BUTTONS.previous, n: BUTTONS.next, N: BUTTONS.next,
  "+": () => changeSpeed(1), "=": () => changeSpeed(1), "-": () => changeSpeed(-1),
};

// Quick clicks on Step are so many steps. But a second click would undo Play, and find the tree redrawn.
const once = (action) => (event) => event.detail > 1 || action(event);
for (const id in BUTTONS) byId(id).onclick = id === "play" ? once(BUTTONS.play) : BUTTONS[id];
byId("tree").onclick = once((event) => seek(nearestNode(event.clientX, event.clientY).firstStep));
slider.oninput = () => seek(Number(slider.value));
speed.onchange = () => changeSpeed(0);
chooser.onchange = openChapter;
byId("below").onclick = () => byId("footer").scrollIntoView();
chooser.hidden = recordings.length < 2;
addEventListener("resize", () => recording && goTo(at));

// A control that has the focus keeps its own keys. One that a pointer has worked gives the focus up.
// A menu that was opened and not changed sends no event, so it gives the focus up at the player's next key.
let isPointing = false, clicked = null;
addEventListener("pointerdown", ({ target }) => {
  isPointing = true;
  clicked = target.closest("select");
});
addEventListener("focusout", ({ target }) => target === clicked && (clicked = null));
addEventListener("change", ({ target }) => isPointing && target.blur());
addEventListener("click", ({ target }) => isPointing && target.matches("button") && target.blur());
addEventListener("keydown", (event) => {
  const { key, target } = event;
  isPointing = false;
  if (!recording || !KEYS[key] || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target === clicked) target.blur();
  else if (target.matches("select") || (key === " " && target.matches("button"))) return;
  event.preventDefault();
  if (key !== " " || !event.repeat) KEYS[key]();
});

function openPlace(address) {
  chooser.selectedIndex = readPlace(address, recordings.length);
  openChapter();
}
// By the time of this event, `savePlace` may have written over the new address.
addEventListener("hashchange", ({ newURL }) => openPlace(newURL));
changeSpeed(0);
openPlace(location.href);
