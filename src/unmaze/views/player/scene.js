// What the page shows at one step: the caption, the states, the tree, the strips and the counters.

const byId = (id) => document.getElementById(id);

const LEGENDS = {
  backtrack: "✕ dead end   ◆ solution   ━ path",
  bfs: "Left: depth, states   ○ in the queue   ◆ goal",
};
LEGENDS.cheapest = LEGENDS.bfs;
const WITHOUT_A_MOVE = ["step back", "parent link", "solved", "queue empty", "no solution", "waiting"];
const ROLES = {
  enqueue: "joins the queue",
  "already seen": "already seen",
  dequeue: "taken",
  solution: "the goal",
  "parent link": "on the path",
  solved: "the goal",
  "queue empty": "the last taken",
};

/** Lay the page out for a recording. Returns a function that shows a step, and returns `showTree`'s finder. */
function makeScene(recording) {
  const { search, hasQueue, beside } = recording;
  const hasTree = search !== "path" && search !== "solutions", hasNearby = hasQueue || search === "path";
  for (const part of document.querySelectorAll(".map-part")) part.remove();
  byId("player").classList.toggle("on-map", isOnMap(recording));
  byId("player").classList.toggle("large-drawing", isLargeDrawing(recording));
  if (isOnMap(recording)) return makeMapScene(recording);
  const [showState, showParent] = ["state", "parent"].map((id) => {
    const [box, show] = makeState(recording, false);
    byId(id).replaceChildren(box);
    return show;
  });
  byId("player").dataset.search = search;
  byId("player").classList.toggle("queued", hasQueue);
  byId("overview").hidden = !hasTree;
  byId("nearby-strip").hidden = !hasNearby;
  byId("queue-strip").hidden = !hasQueue;
  byId("beside-strip").hidden = !beside;
  byId("tally").textContent = recording.tally;
  byId("legend").textContent = (LEGENDS[search] ?? "") + (recording.board?.reach && !hasQueue ? "   dotted squares: attacked" : "");
  if (recording.pruning) return makePruningScene(recording, showState, showParent);

  return (at) => {
    const moment = momentAt(recording, at), { kind, here } = moment;
    showCaption(recording, at);
    showCounters(recording, moment);
    if (hasQueue) {
      arrangePair(shapeOf(recording, recording.steps[0].node));
      byId("role").textContent = withMove(here, ROLES[kind]);
      byId("parent-role").textContent = moment.neighbours.at(-1) === here ? "parent, just taken" : "its parent";
      byId("before").style.visibility = here.parent ? "" : "hidden";
      showParent(here.parent ?? here, here);
      showQueues(recording, moment);
    }
    showState(here);
    if (hasNearby) showNearby(recording, moment);
    return hasTree ? showTree(byId("tree"), recording, moment) : null;
  };
}

/** A caption begins with the label of the move to the step's state. That of a path has it already. */
function showCaption({ search, steps, isCut }, at, state = "") {
  const { kind, meaning, here } = steps[at];
  const subject = [search !== "path" && !WITHOUT_A_MOVE.includes(kind) && here.move, state].filter(Boolean).join(" → ");
  const ending = isCut && at === steps.length - 1 ? ". The replay ends here." : "";
  byId("player").dataset.kind = byId("kind").textContent = kind;
  byId("meaning").textContent = (subject && `${subject}: `) + meaning + ending;
}

function isLargeDrawing({ board, labelsAddUp, nodes }) {
  const lines = nodes[0].label.split("\n");
  return !board && !labelsAddUp && lines.length > 8 && lines.some((line) => line.length > 20);
}

/** Parent and child go side by side, or one above the other: whichever draws them larger. */
function arrangePair(shape = 1) {
  const pair = byId("states"), width = pair.clientWidth / shape, height = pair.clientHeight, title = 1.5 * rem();
  pair.classList.toggle("stacked", Math.min(width, height / 2 - title) > Math.min(width / 2, height - title));
}

const LONGEST_MOVE = 14;

/** A note about a node, after the label of the move that led to it. */
function withMove({ move }, note) {
  const letters = [...(move ?? "")];
  const label = letters.length > LONGEST_MOVE ? letters.slice(0, LONGEST_MOVE - 1).join("") + "…" : move;
  return [label, note].filter(Boolean).join(" · ");
}

const placeInQueue = (node) => (node.cost ? node.cost + (node.toGo ?? "") : `depth ${figure(node.depth)}`);

/** The neighbours of the state taken; or the path, once there is one. */
function showNearby(recording, { here, neighbours, trail }) {
  const path = recording.hasQueue ? [...trail].reverse() : trail;
  const noteOf = path.length
    ? (node) => node.cost ?? (node.parent ? `move ${figure(node.depth)}` : "start")
    : (node) => (node.isRepeat ? "✕ seen" : "queued");
  byId("nearby-title").textContent = !path.length ? "Neighbours" : recording.hasQueue ? "Path to the goal" : "Path so far";
  showStrip(byId("nearby"), recording, path.length ? path : neighbours, here, (node) => withMove(node, noteOf(node)));
}

function showQueues(recording, moment) {
  const { beside, search, turns } = recording;
  const order = search === "bfs" ? "front to back" : turns.some((turn) => turn[2]) ? "by cost + heuristic" : "by cost";
  byId("queue-title").textContent = `Queue, ${order}`;
  showStrip(byId("queue"), recording, moment.queue, moment.here, (node) => withMove(node, placeInQueue(node)));
  if (!beside) return;
  const { queue, taken } = momentBeside(recording, moment);
  const state = taken === moment.taken ? "" : beside.isCut ? "replay cut, " : "ended, ";
  byId("beside-title").textContent = `Breadth-first’s queue: ${state}${figure(taken)} taken`;
  showStrip(byId("beside"), beside, queue, null, (node) => withMove(node, placeInQueue(node)));
}

function showCounters(recording, { nodes, here, deadEnds, solutions, queue, repeats, taken }) {
  const counters = {
    backtrack: { nodes: nodes.length, depth: here.depth, "dead ends": deadEnds.length, solutions: solutions.length },
    bfs: { taken, "in the queue": queue.length, "already seen": repeats, depth: here.depth },
    cheapest: { taken, "in the queue": queue.length, depth: here.depth },
    path: { moves: here.depth },
    solutions: {},
  }[recording.search];
  if (here.cost) counters.cost = here.cost;
  listCounters(counters);
}

function listCounters(counters) {
  byId("counters").replaceChildren(...Object.entries(counters).map(([name, value]) => {
    const pair = element("div");
    pair.append(element("dt", name), element("dd", rounded(figure(value))));
    return pair;
  }));
}
