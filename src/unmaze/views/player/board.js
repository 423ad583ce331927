// One state on the page: pieces on a board, or text. A user's words go in only as textContent.

function element(name, text = "", className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

/** An element for states, and a function that shows a node's state in it. */
function makeState(recording, isSmall) {
  return recording.board ? makeBoard(recording.board, isSmall) : makeText(recording, isSmall);
}

function makeText(recording, isSmall) {
  const box = element("pre");
  const show = (node) => {
    const parts = recording.labelsAddUp && node.parent && !isSmall ? pathTo(node).slice(1) : [node];
    box.textContent = parts.map((part) => part.label).join("\n");
    if (recording.labelsAddUp) box.scrollTop = box.scrollHeight;
  };
  return [box, show];
}

function makeBoard({ rows, cols, cell, ground, reach, ring, pieces }, isSmall) {
  const box = element("div", "", "board");
  const layer = (name, draw) =>
    Object.keys(pieces).map((piece) => `<g class="${name}" data-piece="${piece}">${draw(piece)}</g>`).join("");
  box.style.setProperty("--shape", cols / rows);
  box.innerHTML = `<svg viewBox="0 0 ${cols * cell} ${rows * cell}" role="img">
    ${ground}
    ${reach && !isSmall ? layer("reach", () => reach) : ""}
    ${layer("piece", (piece) => pieces[piece])}
    <g class="ring">${ring}</g>
  </svg>`;
  const svg = box.firstChild, marker = box.querySelector(".ring");
  const groups = box.querySelectorAll("[data-piece]");

  const show = (node) => {
    const places = placesOf(node), moved = node.parent && node.moved[0]?.[0];
    marker.remove();
    for (const group of groups) {
      const piece = Number(group.dataset.piece), at = places.get(piece) ?? -1;
      if (piece === moved && group.matches(".piece")) group.append(marker);
      if (group.dataset.cell === String(at)) continue;
      group.dataset.cell = at;
      group.style.transform = `translate(${(at % cols) * cell}px, ${Math.floor(at / cols) * cell}px)`;
    }
    svg.setAttribute("aria-label", node.label);
  };
  return [box, show];
}

/** Fill a list with small pictures of the first of some nodes. */
function showStrip(list, recording, nodes, struck = new Set()) {
  const cells = recording.board ? recording.board.rows * recording.board.cols : 0;
  const most = cells > 100 ? 4 : 10;
  list.replaceChildren(...nodes.slice(0, most).map((node) => {
    const item = element("li", "", struck.has(node) ? "struck" : "");
    const [box, show] = makeState(recording, true);
    show(node);
    item.append(box);
    if (node.cost) item.append(element("span", node.left ? `${node.cost} + ${node.left}` : node.cost, "cost"));
    if (struck.has(node)) item.title = "already seen";
    return item;
  }));
  if (nodes.length > most) list.append(element("li", `and ${figure(nodes.length - most)} more`, "more"));
}

function figure(number) {
  return number.toLocaleString("en");
}
