// The controls, and what the page shows at each step.

const byId = (id) => document.getElementById(id);
const recordings = JSON.parse(byId("recordings").textContent);
const [chooser, slider, speed] = ["chapter", "slider", "speed"].map(byId);

const LEGENDS = {
  backtrack: "✕ dead end   ◆ solution   ━ path   Click a node to revisit.",
  bfs: "Depth and size of each layer.   ○ in the queue   ◆ goal   ━ parent links",
};
LEGENDS.cheapest = LEGENDS.bfs;

let recording, showState, nearestNode, at = 0, animation = null;

const lastStep = () => recording.steps.length - 1;

function openChapter() {
  pause();
  const chapter = chooser.selectedIndex;
  for (const part of document.querySelectorAll("[data-chapter]")) part.hidden = part.dataset.chapter != chapter;
  recording = recordings[chapter] && unpack(recordings[chapter]);
  byId("player").hidden = !recording;
  if (!recording) return;
  let box;
  [box, showState] = makeState(recording, false);
  byId("state").replaceChildren(box);
  byId("player").dataset.search = recording.search;
  byId("player").classList.toggle("queued", recording.hasQueue);
  byId("order").textContent = recording.search === "cheapest" ? "cheapest" : "oldest";
  const onBoard = recording.board?.reach ? "Dotted squares: attacked   " : "";
  byId("legend").textContent = onBoard + (LEGENDS[recording.search] ?? "");
  slider.max = lastStep();
  goTo(0);
}

function goTo(step) {
  slider.value = at = Math.max(0, Math.min(step, lastStep()));
  const moment = momentAt(recording, at);
  byId("player").dataset.kind = byId("kind").textContent = moment.kind;
  byId("meaning").textContent = moment.meaning;
  byId("position").textContent = `${figure(at)} / ${figure(lastStep())}`;
  showState(moment.here);
  showCounters(moment);
  if (recording.search !== "path") nearestNode = showTree(byId("tree"), recording, moment);
  if (recording.hasQueue) {
    showStrip(byId("neighbours"), recording, moment.neighbours, moment.repeats);
    showStrip(byId("queue"), recording, moment.queue);
  }
}

function showCounters({ nodes, here, deadEnds, solutions, queue, repeats }) {
  const counters = {
    backtrack: { nodes: nodes.length, depth: here.depth, "dead ends": deadEnds.length, solutions: solutions.length },
    bfs: { nodes: nodes.length, depth: here.depth, "in the queue": queue.length, "already seen": repeats.size },
    cheapest: { nodes: nodes.length, depth: here.depth, "in the queue": queue.length },
    path: { moves: here.depth },
  }[recording.search];
  if (here.cost) counters.cost = here.cost;
  byId("counters").replaceChildren(...Object.entries(counters).map(([name, value]) => {
    const pair = element("div");
    pair.append(element("dt", name), element("dd", figure(value)));
    return pair;
  }));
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
  "+": () => changeSpeed(1), "=": () => changeSpeed(1), "-": () => changeSpeed(-1),
};

for (const id in BUTTONS) byId(id).onclick = BUTTONS[id];
slider.oninput = () => seek(Number(slider.value));
speed.onchange = () => changeSpeed(0);
chooser.onchange = openChapter;
chooser.hidden = recordings.length < 2;
byId("tree").onclick = (event) => {
  const { left, top } = byId("tree").getBoundingClientRect();
  seek(nearestNode(event.clientX - left, event.clientY - top).firstStep);
};
addEventListener("resize", () => recording && goTo(at));
addEventListener("keydown", (event) => {
  if (!recording || !KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
// Space plays even when a button has the focus, so it must not press that button as well.
addEventListener("keyup", (event) => event.key === " " && event.preventDefault());
changeSpeed(0);
openChapter();
