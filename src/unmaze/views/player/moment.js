// What is true of a recording at one step. Nothing here touches the page.

/** A recording as page.py writes it, with names for its parts. */
function unpack(data) {
  const nodes = [];
  data.nodes.forEach(([above, label, ...moved], at) => {
    const parent = nodes[above], depth = parent ? parent.depth + 1 : 0;
    const name = data.names[at] ?? label, changed = data.changes[at] ?? [];
    nodes.push({ parent, depth, label, name, changed, moved, cost: data.costs[at], isRepeat: false });
  });
  for (const at in data.moves) nodes[at].move = data.moves[at];
  // In a search by cost, a node has its turn in the queue, and shares its state with other ways there.
  data.turns.forEach(([node, state, toGo], turn) => Object.assign(nodes[node], { state, toGo, turn }));
  const { pruning } = data;
  pruning?.turns.forEach((node, turn) => (nodes[node].turn = turn));
  pruning?.bounds.forEach((bound, at) => Object.assign(nodes[at], {
    bound: bound && pruning.sign + rounded(bound), value: pruning.values[at], dominator: nodes[pruning.dominators[at]],
  }));
  const takings = [];
  const steps = data.steps.map(([caption, node], at) => {
    const [kind, meaning] = data.captions[caption];
    nodes[node].firstStep ??= at;
    if (kind === "already seen") nodes[node].isRepeat = true;
    if (kind === "dequeue") takings.push(at);
    // A step back shows the state that it comes back to.
    return { kind, meaning, node: nodes[node], here: (kind === "step back" && nodes[node].parent) || nodes[node] };
  });
  // A map is painted as a whole, and its states are shown as text.
  const [map, board] = typeof data.board?.legend === "string" ? [data.board, null] : [null, data.board];
  if (map && data.beside && !data.isCut) waitFor(data.beside, steps);
  const hasQueue = ["bfs", "cheapest", "best-first", "beam"].includes(data.search);
  return { ...data, map, board, nodes, steps, takings, hasQueue, beside: data.beside && unpack(data.beside) };
}

/** Replay the steps up to and with number `at`. */
function momentAt(recording, at) {
  if (recording.pruning) return pruningMomentAt(recording, at);
  const nodes = [], deadEnds = [], solutions = [], linked = [], waiting = new Map();
  let neighbours = [], taken = 0, repeats = 0;
  for (const { kind, node } of recording.steps.slice(0, at + 1)) {
    if (kind === "step in" || kind === "enqueue") nodes.push(node);
    if (kind === "dead end") deadEnds.push(node);
    if (kind === "solution") solutions.push(node);
    if (kind === "already seen") repeats++;
    if (kind === "enqueue") waiting.set(node.state ?? node, node);
    if (kind === "dequeue") {
      waiting.delete(node.state ?? node);
      neighbours = [];
      taken++;
    }
    if (node.parent && (kind === "enqueue" || kind === "already seen")) neighbours.push(node);
    if (kind === "parent link") linked.push(node);
  }
  const step = recording.steps[at];
  return {
    ...step, at, nodes, deadEnds, solutions, repeats, taken, neighbours,
    queue: [...waiting.values()].sort((a, b) => (a.turn ?? 0) - (b.turn ?? 0)),
    trail: recording.hasQueue ? [...solutions, ...linked] : pathTo(step.here),
  };
}

/** The same for a search that skips states. A beam has only the nodes of its present pass. */
function pruningMomentAt({ steps }, at) {
  const passOf = (last) => Math.max(0, steps.findLastIndex(({ kind }, step) => step <= last && kind === "new pass"));
  const { kind, node, here } = steps[at], past = steps.slice(0, at + 1);
  // The answer is shown in the pass that found it.
  const first = passOf(kind === "solved" ? node.firstStep : at);
  const next = past.findIndex((step, place) => place > first && step.kind === "new pass");
  const pass = past.slice(first, next < 0 ? undefined : next);
  const nodesOf = (some, ...kinds) => some.filter((step) => kinds.includes(step.kind)).map((step) => step.node);
  const gone = new Set(nodesOf(pass, "dequeue", "pruned", "dominated"));
  const waiting = nodesOf(pass, "enqueue").filter((node) => !gone.has(node)).sort((a, b) => a.turn - b.turn);
  return {
    ...steps[at], at, trail: pathTo(here), neighbours: [], repeats: 0,
    nodes: [...new Set(pass.map((step) => step.node))],
    queue: [...waiting, ...nodesOf(pass, "kept").filter((node) => node.depth === here.depth)],
    deadEnds: nodesOf(pass, "dead end"), solutions: nodesOf(pass, "solution"), records: nodesOf(past, "record"),
    skipped: Object.fromEntries(["pruned", "dominated", "dropped"].map((kind) => [kind, nodesOf(pass, kind)])),
    dominator: kind === "dominated" ? here.dominator : undefined,
    taken: nodesOf(pass, "dequeue").length, passes: nodesOf(past.slice(0, first + 1), "new pass").length,
  };
}

/** The search beside this one, when it has taken as many states, and is as far through their neighbours. */
function momentBeside(recording, { at, taken }) {
  const turnOf = ({ takings, steps }) =>
    [taken ? takings[taken - 1] ?? steps.length - 1 : 0, (takings[taken] ?? steps.length) - 1];
  const [first, last] = turnOf(recording), [start, end] = turnOf(recording.beside);
  const hasEnded = recording.steps[first + 1]?.kind === "solution";
  return momentAt(recording.beside, hasEnded ? start : at === last ? end : Math.min(start + at - first, end));
}

function pathTo(node) {
  const path = [];
  for (; node; node = node.parent) path.push(node);
  return path.reverse();
}

/** The cell of each piece. */
function placesOf(node) {
  return new Map(pathTo(node).flatMap((above) => above.moved));
}
