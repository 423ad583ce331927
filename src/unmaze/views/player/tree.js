// The states so far, a row for each depth, always scaled to fit. Each mark differs in shape as well as colour.

const MARGIN = 16, BELOW = 8, WIDEST_GAP = 44, TALLEST_ROW = 56, LAYER_COLUMN = 72, LETTER = 7.3;

/** Backtracking: leaves side by side, and each parent over the middle of its children. */
function spreadByLeaves(nodes) {
  const firsts = new Map(), lasts = new Map(), columns = new Map();
  for (const node of nodes) {
    if (!firsts.has(node.parent)) firsts.set(node.parent, node);
    lasts.set(node.parent, node);
  }
  const leaves = nodes.filter((node) => !firsts.has(node));
  leaves.forEach((leaf, at) => columns.set(leaf, at - (leaves.length - 1) / 2));
  for (const node of [...nodes].reverse()) {
    if (firsts.has(node)) columns.set(node, (columns.get(firsts.get(node)) + columns.get(lasts.get(node))) / 2);
  }
  return [columns, leaves.length];
}

/** With a queue: each layer is a row as wide as it is large, in the order of the parents. */
function spreadByLayers(layers) {
  const columns = new Map();
  for (const layer of layers) {
    layer.sort((a, b) => (columns.get(a.parent) ?? 0) - (columns.get(b.parent) ?? 0));
    layer.forEach((node, at) => columns.set(node, at - (layer.length - 1) / 2));
  }
  return [columns, Math.max(...layers.map((layer) => layer.length))];
}

const SHAPES = {
  dot: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  cross: (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  diamond: (r) => `m${-r} 0l${r} ${-r} ${r} ${r} ${-r} ${r}z`,
  pruned: (r) => `m0 ${-r}v${1.6 * r}m${-r} 0h${2 * r}`,
  dominated: (r) => `m${-0.8 * r} ${-0.8 * r}h${1.6 * r}v${1.6 * r}h${-1.6 * r}z`,
  dropped: (r) => `m${-r} ${-0.8 * r}h${2 * r}l${-r} ${1.8 * r}z`,
};

/** Draw a moment, and return a function that finds the node nearest to a point of the window. */
function showTree(svg, recording, moment) {
  const { nodes, trail, skipped = {}, dominator } = moment, { hasQueue, pruning } = recording;
  // A state already seen is no part of the tree, which rings the state that it came from.
  const here = moment.here.isRepeat ? moment.here.parent : moment.here;
  const box = svg.getBoundingClientRect(), zoom = rem() / 16, width = box.width / zoom, height = box.height / zoom;
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const layers = [];
  for (const node of nodes) (layers[node.depth] ??= []).push(node);
  const [columns, across] = hasQueue ? spreadByLayers(layers) : spreadByLeaves(nodes);
  const left = MARGIN + (hasQueue ? LAYER_COLUMN : 0), middle = (left + width - MARGIN) / 2;
  const row = Math.min(TALLEST_ROW, Math.max(1, height - 2 * MARGIN - BELOW) / Math.max(1, layers.length - 1));
  // With a queue, states of one line are all named for as long as there is room.
  const share = (width - left - MARGIN) / across;
  const nameWidth = LETTER * (1 + nodes.reduce((most, node) => Math.max(most, node.name.length), 0));
  const namesAll = hasQueue && !pruning && !shapeOf(recording, nodes[0]) && row >= 32 && nameWidth <= share;
  const boundWidth = LETTER * (1 + nodes.reduce((most, node) => Math.max(most, node.bound?.length ?? 0), 0));
  const gap = Math.min(Math.max(WIDEST_GAP, namesAll * nameWidth, boundWidth), share);
  const x = (node) => middle + columns.get(node) * gap, y = (node) => MARGIN + node.depth * row;
  const point = (node) => `${x(node).toFixed(1)} ${y(node).toFixed(1)}`;
  const radius = Math.max(1, Math.min(4.5, gap / 2.6, row / 3));

  const add = (name, attributes, text = "") => {
    const shape = svg.appendChild(document.createElementNS(svg.namespaceURI, name));
    for (const key in attributes) shape.setAttribute(key, attributes[key]);
    shape.textContent = text;
  };
  const marks = (name, some, shape, r) =>
    add("path", { class: name, d: some.map((node) => `M${point(node)}${SHAPES[shape](r)}`).join("") });
  const links = (name, some) =>
    add("path", { class: name, d: some.map((node) => `M${point(node.parent)}L${point(node)}`).join("") });

  svg.replaceChildren();
  svg.style.setProperty("--line", radius > 2 ? "1.5px" : "0.6px");
  const special = new Set([...moment.queue, ...moment.deadEnds, ...Object.values(skipped).flat()]);
  links("links", nodes.filter((node) => node.parent));
  marks("visited", nodes.filter((node) => !special.has(node)), "dot", radius * 0.7);
  marks("waiting", moment.queue, "dot", radius);
  marks("dead-ends", moment.deadEnds, "cross", radius * 1.2);
  for (const kind in skipped) marks(kind, skipped[kind], kind, Math.max(1.5, radius * 1.2));
  const onTrail = new Set(trail);
  links("trail", trail.filter((node) => onTrail.has(node.parent)));
  marks("solutions", moment.solutions, "diamond", pruning ? Math.max(2, radius * 1.3) : Math.max(4, radius * 1.9));
  const record = moment.records?.at(-1);
  if (nodes.includes(record)) marks("solutions record", [record], "diamond", 9);
  if (dominator) {
    add("path", { class: "beaten", d: `M${point(dominator)}L${point(here)}M${point(dominator)}${SHAPES.dot(9)}` });
  }
  marks("here", here ? [here] : [], "dot", 9);

  if (hasQueue) {
    const every = Math.ceil(14 / row);
    layers.forEach((layer, depth) => {
      if ((layers.length - 1 - depth) % every) return;
      add("text", { class: "depth", x: 24, y: y(layer[0]) + 4 }, figure(depth));
      add("text", { class: "layer", x: LAYER_COLUMN, y: y(layer[0]) + 4 }, figure(layer.length));
    });
  }
  for (const node of namesAll ? nodes : []) {
    add("text", { class: "label", x: x(node), y: y(node) + 20, "text-anchor": "middle" }, node.name);
  }
  // Each node has its bound below it while there is room. After that only those of the path have, beside their labels.
  const boundsAll = row >= 26 && boundWidth <= gap;
  for (const node of pruning && boundsAll ? nodes : []) {
    add("text", { class: "label bound", x: x(node), y: y(node) + Math.min(20, row - 9), "text-anchor": "middle" }, node.bound);
  }
  const wordsOf = (node) => (node.bound ? withMove(node, boundsAll ? "" : node.bound) : node.name);
  for (const node of hasQueue && !pruning ? [] : row >= 16 ? trail : [here]) {
    // The tree grows to the right, so that side is empty, if the words fit there. In a layer, the best come first.
    const reach = 13 + wordsOf(node).length * LETTER;
    const opensLayer = hasQueue && layers[node.depth][0] === node && x(node) - reach > LAYER_COLUMN + BELOW;
    const side = opensLayer || (x(node) > middle && x(node) + reach > width) ? -1 : 1;
    const place = { x: x(node) + 13 * side, y: y(node) + 4, "text-anchor": side < 0 ? "end" : "start" };
    add("text", { class: "label", ...place }, wordsOf(node));
  }
  return (atX, atY) => {
    const { left, top } = svg.getBoundingClientRect();
    const distance = (node) => Math.hypot(left + x(node) * zoom - atX, top + y(node) * zoom - atY);
    return nodes.reduce((best, node) => (distance(node) < distance(best) ? node : best));
  };
}
