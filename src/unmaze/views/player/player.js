// The controls.

const recordings = JSON.parse(byId("recordings").textContent);
const [chooser, slider, speed] = ["chapter", "slider", "speed"].map(byId);

let recording, showStep, nearestNode, at = 0, animation = null;

const lastStep = () => recording.steps.length - 1;

function openChapter() {
  pause();
  const chapter = chooser.selectedIndex;
  for (const part of document.querySelectorAll("[data-chapter]")) part.hidden = part.dataset.chapter != chapter;
  recording = recordings[chapter] && unpack(recordings[chapter]);
  byId("player").hidden = byId("keys").hidden = !recording;
  byId("screen").classList.toggle("playing", Boolean(recording));
  if (!recording) return;
  showStep = makeScene(recording);
  slider.max = lastStep();
  // As wide as it will ever be, so that the slider does not move under the pointer.
  byId("position").style.minWidth = `${2 * figure(lastStep()).length + 2}ch`;
  goTo(0);
}

function goTo(step) {
  slider.value = at = Math.max(0, Math.min(step, lastStep()));
  byId("position").textContent = `${figure(at)} / ${figure(lastStep())}`;
  nearestNode = showStep(at);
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
};
const KEYS = {
  Home: BUTTONS.start, ArrowLeft: BUTTONS.back, " ": BUTTONS.play, ArrowRight: BUTTONS.step, End: BUTTONS.end,
  PageUp: BUTTONS.back, PageDown: BUTTONS.step, // a presenter's remote
  "+": () => changeSpeed(1), "=": () => changeSpeed(1), "-": () => changeSpeed(-1),
};

// Quick clicks on Step are so many steps. But a second click would undo Play, and find the tree redrawn.
const once = (action) => (event) => event.detail > 1 || action(event);
for (const id in BUTTONS) byId(id).onclick = id === "play" ? once(BUTTONS.play) : BUTTONS[id];
byId("tree").onclick = once((event) => seek(nearestNode(event.clientX, event.clientY).firstStep));
slider.oninput = () => seek(Number(slider.value));
speed.onchange = () => changeSpeed(0);
chooser.onchange = openChapter;
chooser.hidden = recordings.length < 2;
addEventListener("resize", () => recording && goTo(at));

// A control that has the focus keeps its own keys. One that a pointer has worked gives the focus up.
let isPointing = false;
addEventListener("pointerdown", () => (isPointing = true));
addEventListener("change", ({ target }) => isPointing && target.blur());
addEventListener("click", ({ target }) => isPointing && target.matches("button") && target.blur());
addEventListener("keydown", (event) => {
  const { key, target } = event;
  isPointing = false;
  if (!recording || !KEYS[key] || event.altKey || event.ctrlKey || event.metaKey) return;
  if (target.matches("select") || (key === " " && target.matches("button"))) return;
  event.preventDefault();
  if (key !== " " || !event.repeat) KEYS[key]();
});
changeSpeed(0);
openChapter();
