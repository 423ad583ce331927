// What is true of a recording at one step. Nothing here touches the page.

/** A recording as page.py writes it, with names for its parts. */
function unpack(data) {
  const nodes = [];
  for (const [parent, label, ...moved] of data.nodes) {
    const above = nodes[parent];
    nodes.push({ parent: above, depth: above ? above.depth + 1 : 0, label, moved, cost: data.costs[nodes.length] });
  }
  // In a search by cost, a node has its turn in the queue, and shares its state with other ways there.
  data.turns.forEach(([node, state, left], turn) => Object.assign(nodes[node], { state, left, turn }));
  const steps = data.steps.map(([caption, node], at) => {
    const [kind, meaning] = data.captions[caption];
    nodes[node].firstStep ??= at;
    return { kind, meaning, node: nodes[node] };
  });
  return { ...data, steps, hasQueue: data.search === "bfs" || data.search === "cheapest" };
}

/** Replay the steps up to and with number `at`. */
function momentAt(recording, at) {
  const nodes = [], deadEnds = [], solutions = [], repeats = new Set(), linked = [];
  const waiting = new Map();
  let neighbours = [];
  for (const { kind, node } of recording.steps.slice(0, at + 1)) {
    if (kind === "step in" || kind === "enqueue") nodes.push(node);
    if (kind === "dead end") deadEnds.push(node);
    if (kind === "solution") solutions.push(node);
    if (kind === "already seen") repeats.add(node);
    if (kind === "enqueue") waiting.set(node.state ?? node, node);
    if (kind === "dequeue") {
      waiting.delete(node.state ?? node);
      neighbours = [];
    }
    if (node.parent && (kind === "enqueue" || kind === "already seen")) neighbours.push(node);
    if (kind === "parent link") linked.push(node);
  }
  const step = recording.steps[at];
  // A step back leaves its node, and a neighbour is only looked at from the state that was taken.
  const isBelow = step.kind === "step back" || neighbours.at(-1) === step.node;
  const here = (isBelow && step.node.parent) || step.node;
  return {
    ...step, nodes, deadEnds, solutions, repeats, neighbours, here,
    queue: [...waiting.values()].sort((a, b) => (a.turn ?? 0) - (b.turn ?? 0)),
    trail: recording.hasQueue ? [...solutions, ...linked] : pathTo(here),
  };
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
