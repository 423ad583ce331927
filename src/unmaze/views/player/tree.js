// The states so far, a row for each depth, always scaled to fit. Each mark differs in shape as well as colour.

const MARGIN = 16, WIDEST_GAP = 44, TALLEST_ROW = 56, LAYER_COLUMN = 72, LETTER = 7.3;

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

/** A state that is drawn in many lines is named by the first that its move changed. */
function changedLine(node) {
  const lines = node.label.split("\n"), before = node.parent?.label.split("\n") ?? [];
  return lines.find((line, at) => line !== before[at]) ?? lines[0];
}

const SHAPES = {
  dot: (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  cross: (r) => `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
  diamond: (r) => `m${-r} 0l${r} ${-r} ${r} ${r} ${-r} ${r}z`,
};

/** Draw a moment, and return a function that finds the node nearest to a point. */
function showTree(svg, recording, moment) {
  const { nodes, here, trail } = moment, { hasQueue } = recording;
  const { width, height } = svg.getBoundingClientRect();
  const layers = [];
  for (const node of nodes) (layers[node.depth] ??= []).push(node);
  const [columns, across] = hasQueue ? spreadByLayers(layers) : spreadByLeaves(nodes);
  const left = MARGIN + (hasQueue ? LAYER_COLUMN : 0), middle = (left + width - MARGIN) / 2;
  const gap = Math.min(WIDEST_GAP, (width - left - MARGIN) / across);
  const row = Math.min(TALLEST_ROW, (height - 2 * MARGIN) / Math.max(1, layers.length - 1));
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
  svg.style.setProperty("--line", radius > 2 ? 1.5 : 0.6);
  const special = new Set([...moment.queue, ...moment.deadEnds]);
  links("links", nodes.filter((node) => node.parent));
  marks("visited", nodes.filter((node) => !special.has(node)), "dot", radius * 0.7);
  marks("waiting", moment.queue, "dot", radius);
  marks("dead-ends", moment.deadEnds, "cross", radius * 1.2);
  links("trail", hasQueue ? trail.slice(0, -1) : trail.slice(1));
  marks("solutions", moment.solutions, "diamond", Math.max(4, radius * 1.9));
  marks("here", [here], "dot", 9);

  if (hasQueue) {
    const every = Math.ceil(14 / row);
    layers.forEach((layer, depth) => {
      if ((layers.length - 1 - depth) % every) return;
      add("text", { class: "depth", x: 24, y: y(layer[0]) + 4 }, figure(depth));
      add("text", { class: "layer", x: LAYER_COLUMN, y: y(layer[0]) + 4 }, figure(layer.length));
    });
  } else {
    for (const node of row >= 16 ? trail : [here]) {
      const line = changedLine(node), words = line.length > 24 ? `${line.slice(0, 23)}…` : line;
      // The tree grows to the right, so that side is empty, if the words fit there.
      const side = x(node) > middle && x(node) + 13 + words.length * LETTER > width ? -1 : 1;
      const place = { x: x(node) + 13 * side, y: y(node) + 4, "text-anchor": side < 0 ? "end" : "start" };
      add("text", { class: "label", ...place }, words);
    }
  }
  return (atX, atY) => {
    const distance = (node) => Math.hypot(x(node) - atX, y(node) - atY);
    return nodes.reduce((best, node) => (distance(node) < distance(best) ? node : best));
  };
}
