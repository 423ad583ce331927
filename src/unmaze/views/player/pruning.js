// What the page shows of a search that skips states: the bounds, the records, and what each state is beaten by.

const SKIPS = { pruned: "⊥ pruned", dominated: "□ dominated", dropped: "▽ dropped" };
const VERDICTS = {
  "step in": "visited", "step back": "back here", "new pass": "the start", enqueue: "joins the queue",
  dequeue: "taken", record: "the new record", solved: "the answer", "no solution": "the last state",
};

/** Like `makeScene`, for branch and bound, best-first search and a beam. */
function makePruningScene(recording, showState, showOther) {
  const { search, pruning, hasQueue, steps } = recording, kinds = new Set(steps.map((step) => step.kind));
  const hasPair = kinds.has("dominated"), hasRecords = !hasQueue && kinds.has("record");
  byId("player").classList.toggle("queued", hasPair);
  byId("nearby-strip").hidden = !hasRecords;
  byId("nearby-title").textContent = "Records";
  byId("queue-title").textContent = search === "beam" ? "Kept in this layer" : "Queue, best bound first";
  byId("beside-strip").hidden = search !== "beam";
  byId("beside-title").textContent = "Dropped from this layer";
  byId("legend").textContent = [
    hasQueue && `○ ${search === "beam" ? "kept" : "queued"}`,
    ...Object.keys(SKIPS).filter((kind) => kinds.has(kind)).map((kind) => SKIPS[kind]),
    kinds.has("dead end") && "✕ dead end",
    "◆ solution",
    pruning.bounds[0] && `${pruning.sign} bound`,
  ].filter(Boolean).map((entry) => entry.replaceAll(" ", "\u00a0")).join("   ");
  const paint = recording.map && addMaps([recording], ["visited", ...(search === "best-first" ? ["frontier"] : []), "skipped"]);

  return (at) => {
    const moment = momentAt(recording, at), { kind, here } = moment;
    showCaption(recording, at);
    listCounters(pruningCounters(recording, kinds, moment));
    if (hasPair) {
      const other = moment.dominator ?? here.parent;
      arrangePair(shapeOf(recording, steps[0].node));
      byId("role").textContent = withMove(here, VERDICTS[kind] ?? kind);
      byId("parent-role").textContent = moment.dominator ? "the state that beats it" : "its parent";
      byId("before").style.visibility = other ? "" : "hidden";
      // No move joins a state to the one that beats it, so nothing is marked in that one.
      showOther(other ?? here, moment.dominator ? { label: other.label, changed: [] } : here);
    }
    showState(here);
    const boundOf = (node) => withMove(node, node.bound || `depth ${figure(node.depth)}`);
    if (hasRecords) showStrip(byId("nearby"), recording, moment.records, here, (node) => node.value);
    if (hasQueue) showStrip(byId("queue"), recording, moment.queue, here, boundOf);
    if (search === "beam") {
      const dropped = moment.skipped.dropped.filter((node) => node.depth === here.depth);
      showStrip(byId("beside"), recording, dropped, here, boundOf);
    }
    paint?.([{ here, paints: pruningPaints(recording, moment) }]);
    return showTree(byId("tree"), recording, moment);
  };
}

/** The nodes that have each paint on a map. A later paint covers an earlier one. */
function pruningPaints({ search }, { nodes, queue, skipped }) {
  const paints = { skipped: Object.values(skipped).flat(), frontier: search === "best-first" ? queue : [] };
  const others = new Set([...paints.skipped, ...paints.frontier]);
  return { ...paints, visited: nodes.filter((node) => !others.has(node)) };
}

function pruningCounters({ search, pruning }, kinds, { here, nodes, records, skipped, passes, taken }) {
  const counters = {
    best: { nodes: nodes.length },
    "best-first": { taken },
    beam: { pass: passes, width: 2 ** (passes - 1) },
  }[search];
  for (const kind in SKIPS) if (kinds.has(kind)) counters[kind] = skipped[kind].length;
  if (here.cost) counters.cost = here.cost;
  if (here.bound) counters.bound = here.bound;
  if (search !== "best-first" || pruning.aim !== "cost") counters.record = records.at(-1)?.value ?? "none";
  return counters;
}
