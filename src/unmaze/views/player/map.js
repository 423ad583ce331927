// A search painted on the user's map. A step is one state taken, or one step of backtracking or of a path.

const PURPLE = [150, 70, 190, 170];
const PAINTS = { visited: [70, 150, 240, 120], frontier: [255, 176, 20, 225], "dead end": PURPLE, skipped: PURPLE };
const TITLES = ["With heuristic", "Without it"];
const PLAY_SECONDS = 40;

const cellOf = (node) => node.moved[0][1];
/** Whether the map takes the whole stage. A search that skips states keeps its tree beside the map. */
const isOnMap = ({ map, search }) => Boolean(map) && ["backtrack", "bfs", "cheapest", "path"].includes(search);

/** Add steps to a search that has ended, for as long as the search beside it goes on. */
function waitFor(beside, steps) {
  const last = steps.at(-1), meaning = "the search with the heuristic has ended, and the search without it goes on";
  if (steps.length >= beside.steps.length) return;
  while (steps.length < beside.steps.length - 1) steps.push({ ...last, kind: "waiting", meaning });
  steps.push(last);
}

/** Lay the page out for a map. Returns a function that shows a step. */
function makeMapScene(recording) {
  const { beside, search, hasQueue, steps } = recording;
  const searches = beside ? [recording, beside] : [recording], families = searches.map(childrenOf);
  const paint = addMaps(searches, search === "path" ? [] : ["visited", hasQueue ? "frontier" : "dead end"]);
  const [drawing, showDrawing] = recording.isDrawn ? makeText(recording, false) : [];
  drawing?.classList.add("map-part");
  if (drawing) byId("stage").append(drawing);
  const speeds = [...byId("speed").options].map((option) => option.value).slice(1);
  byId("speed").value = speeds.find((speed) => steps.length <= speed * PLAY_SECONDS) ?? speeds.at(-1);

  return (at) => {
    const { kind, here } = steps[at];
    showCaption(recording, at, recording.isDrawn || kind === "waiting" ? "" : here.label);
    const moments = searches.map((search, which) => mapAt(search, families[which], Math.min(at, search.steps.length - 1)));
    listCounters(here.cost ? { ...moments[0].counters, cost: here.cost } : moments[0].counters);
    paint(moments, beside && searches.map(({ steps, isCut }, which) => {
      const cut = isCut && at >= steps.length ? ", replay cut" : "";
      return `${TITLES[which]}: ${figure(moments[which].counters.taken)} taken${cut}`;
    }));
    showDrawing?.(here);
    return null;
  };
}

/** Put a map for each search on the stage. Returns a function that paints a moment on each, below its title. */
function addMaps(searches, paints) {
  const [{ map, tally }] = searches, maps = searches.map(makeMap);
  const panel = element("div", "", "maps"), legend = element("p", "", "map-legend");
  panel.append(...maps.map(({ figure }) => figure));
  legend.innerHTML = paints.map((name) => swatch(name, PAINTS[name])).join("") + swatch("path", [214, 51, 31]) + map.legend;
  const column = element("div", "", "map-part map-column");
  column.append(element("p", tally, "saving"), panel, legend);
  byId("overview").before(column);
  return (moments, titles) => {
    maps.forEach(({ show }, which) => show(moments[which], titles?.[which]));
    arrangeMaps(panel, maps, map);
  };
}

const overWhite = ([red, green, blue, alpha = 255]) => [red, green, blue].map((part) => 255 - ((255 - part) * alpha) / 255);
const swatch = (name, paint) => `<span><i style="background:rgb(${overWhite(paint)})"></i>${name}</span>`;

/** Two maps go side by side, or one above the other: whichever draws them larger. */
function arrangeMaps(panel, maps, { rows, cols }) {
  const gap = 0.5 * rem() * (maps.length - 1), title = maps[0].figure.firstChild.offsetHeight;
  const side = (across, down) => Math.min(
    (panel.clientWidth - gap * (across > 1)) / across / cols,
    ((panel.clientHeight - gap * (down > 1)) / down - title) / rows,
  );
  const [inRow, inColumn] = [side(maps.length, 1), side(1, maps.length)], cell = Math.max(inRow, inColumn);
  panel.classList.toggle("stacked", inColumn > inRow);
  panel.style.setProperty("--width", `${cell * cols}px`);
  panel.style.setProperty("--height", `${cell * rows}px`);
  panel.style.setProperty("--line", `${Math.max(2, cell * 0.28)}px`);
}

/** One search's map: the ground, a pixel of paint for each cell, and the path above both. */
function makeMap(recording) {
  const { rows, cols, cell, ground, writing } = recording.map, figureOfMap = element("figure");
  figureOfMap.innerHTML = `<figcaption></figcaption><div class="map">
    <svg viewBox="0 0 ${cols * cell} ${rows * cell}">${ground}</svg>
    <canvas width="${cols}" height="${rows}"></canvas>
    <svg viewBox="0 0 ${cols * cell} ${rows * cell}">${writing}</svg>
    <svg viewBox="-0.5 -0.5 ${cols} ${rows}" role="img" aria-label="The search on the map">
      <path class="goal"/><path class="route"/><path class="origin"/><path class="walker"/>
    </svg>
  </div>`;
  const [caption, canvas, route, origin, walker] = figureOfMap.querySelectorAll("figcaption, canvas, .route, .origin, .walker");
  const point = (node) => `${cellOf(node) % cols} ${Math.floor(cellOf(node) / cols)}`;
  // A letter is too small to see on a large map, so the goal at which a search ends has a ring from the start.
  const { kind, node } = recording.steps.at(-1), radius = Math.max(0.45, Math.max(rows, cols) / 60);
  if (kind === "solved") figureOfMap.querySelector(".goal").setAttribute("d", `M${point(node)}${SHAPES.dot(radius)}`);

  const show = ({ paints, here }, title = "") => {
    const image = new ImageData(cols, rows), path = here ? pathTo(here) : [];
    for (const [name, nodes] of Object.entries(paints)) for (const node of nodes) image.data.set(PAINTS[name], 4 * cellOf(node));
    canvas.getContext("2d").putImageData(image, 0, 0);
    route.setAttribute("d", here ? `M${path.map(point).join(" ")}` : "");
    origin.setAttribute("d", `M${point(path[0] ?? recording.nodes[0])}h0`);
    walker.setAttribute("d", here ? `M${point(here)}h0` : "");
    caption.textContent = title;
  };
  return { figure: figureOfMap, show };
}

function childrenOf({ nodes }) {
  const children = new Map();
  for (const node of nodes) (children.get(node.parent) ?? children.set(node.parent, []).get(node.parent)).push(node);
  return children;
}

/** The nodes that have each paint at a step. A state's children join the frontier when it is taken. */
function mapAt({ steps, hasQueue, search }, children, at) {
  const visited = [], deadEnds = [], waiting = new Map();
  const queue = (parent) => children.get(parent)?.forEach((node) => waiting.set(node.state ?? node, node));
  let solutions = 0;
  if (hasQueue) queue(undefined);
  for (const { kind, node } of steps.slice(0, at + 1)) {
    if (kind === "step in" || kind === "dequeue") visited.push(node);
    if (kind === "dead end") deadEnds.push(node);
    if (kind === "solution") solutions++;
    if (kind === "dequeue") waiting.delete(node.state ?? node), queue(node);
  }
  const { here } = steps[at], isLost = steps.at(-1).kind === "queue empty" && !waiting.size;
  const counters = hasQueue
    ? { taken: visited.length, "in the frontier": waiting.size, depth: here.depth }
    : search === "path"
      ? { moves: here.depth }
      : { nodes: visited.length, depth: here.depth, "dead ends": deadEnds.length, solutions };
  return { paints: { visited, "dead end": deadEnds, frontier: [...waiting.values()] }, here: isLost ? null : here, counters };
}
