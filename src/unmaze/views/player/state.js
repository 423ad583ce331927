// One state, scaled to fit its box: pieces on a board, or text. A user's words go in only as text nodes.

const LARGEST_TEXT = 2.2, LEAST_UNBROKEN = 0.7, LONGEST_UNBROKEN = 12;

function element(name, text = "", className = "") {
  return Object.assign(document.createElement(name), { textContent: text, className });
}

function figure(number) {
  return number.toLocaleString("en");
}

/** The size of the page's text, which grows with the window. */
function rem() {
  return parseFloat(getComputedStyle(document.documentElement).fontSize);
}

/**
 * An element for states, and a function that shows a node's state in it once it is on the page.
 * That marks what the node's own move changed; or, given its child, what the child's move will change.
 */
function makeState(recording, isSmall) {
  return recording.board ? makeBoard(recording.board, isSmall) : makeText(recording, isSmall);
}

/** About how many times as wide as high a state is; nothing for one line of text, which can wrap. */
function shapeOf({ board, labelsAddUp }, node) {
  if (board) return board.cols / board.rows;
  const lines = node.label.split("\n");
  if (lines.length > 1 && !labelsAddUp) return (0.55 * Math.max(1, ...lines.map((line) => line.length))) / lines.length;
}

function makeText(recording, isSmall) {
  const box = element("div", "", "text"), text = box.appendChild(element("pre"));
  const show = (node, mover = node) => {
    const addsUp = recording.labelsAddUp && node.parent && !isSmall;
    text.replaceChildren(...(addsUp ? choices(node) : marked(node, mover)));
    fit(text, box, !shapeOf(recording, node), isSmall ? 0.85 : addsUp ? 1.3 : LARGEST_TEXT);
  };
  return [box, show];
}

/** A node's label, marked where the mover's changed, if all else lines up. */
function marked(node, mover) {
  const [parts, movers] = [node, mover].map(({ label }) => {
    const letters = [...label], ends = [0, ...mover.changed.flat(), letters.length];
    return ends.slice(1).map((end, at) => letters.slice(ends[at], end).join(""));
  });
  const linesUp = parts.every((part, at) => at % 2 || part === movers[at]);
  return linesUp ? parts.map((part, at) => element(at % 2 ? "mark" : "span", part)) : [node.label];
}

/** The labels along the path to a node, with its own marked. */
function choices(node) {
  return pathTo(node).slice(1).map((above) => element(above === node ? "mark" : "span", above.label, "choice"));
}

/**
 * Scale, where a smaller font would meet the browser's least size. A drawing keeps its lines.
 * One line of text is broken only if it is long, and would otherwise be too small to read.
 */
function fit(text, box, wraps, largest) {
  const width = Math.max(1, box.clientWidth - 4), height = Math.max(1, box.clientHeight - 4);
  let scale = largest;
  text.classList.toggle("wraps", wraps);
  text.style.maxWidth = "";
  const isLine = wraps && !text.querySelector(".choice");
  const staysWhole = isLine && (text.textContent.length <= LONGEST_UNBROKEN || width >= LEAST_UNBROKEN * text.offsetWidth);
  for (; wraps && !staysWhole && scale > 0.1; scale *= 0.85) {
    text.style.maxWidth = `${width / scale}px`;
    if (text.offsetHeight * scale <= height && text.offsetWidth * scale <= width + 1) break;
  }
  text.style.setProperty("--scale", Math.min(scale, width / text.offsetWidth, height / text.offsetHeight));
}

function makeBoard({ rows, cols, cell, ground, coordinates, reach, ring, pieces }, isSmall) {
  const box = element("div", "", "board"), [margin, numbers] = isSmall ? [0, ""] : coordinates;
  const [width, height] = [cols * cell, rows * cell];
  box.innerHTML = `<svg viewBox="${-margin} ${-margin} ${width + margin} ${height + margin}" role="img">
    ${numbers}
    <svg width="${width}" height="${height}">
      <g class="ground">${ground}</g>
      <g class="reaches"></g>
      <g class="pieces"></g>
      <g class="ring">${ring}</g>
    </svg>
  </svg>`;
  const svg = box.firstChild, marker = box.querySelector(".ring");
  const layers = [[box.querySelector(".pieces"), "piece", (piece) => pieces[piece]]];
  if (reach && !isSmall) layers.push([box.querySelector(".reaches"), "reach", () => reach]);
  // Only the pieces on the board have elements, since a tiling has thousands of others.
  let drawn = new Set();

  const show = (node, mover = node) => {
    const places = placesOf(node), moved = mover.parent && mover.moved[0]?.[0];
    marker.remove();
    for (const [layer, name, draw] of layers) {
      const added = [...places.keys()].filter((piece) => !drawn.has(piece));
      layer.insertAdjacentHTML("beforeend", added.map((piece) => `<g class="${name}" data-piece="${piece}">${draw(piece)}</g>`).join(""));
    }
    drawn = new Set(places.keys());
    for (const group of box.querySelectorAll("[data-piece]")) {
      const piece = Number(group.dataset.piece), at = places.get(piece);
      if (at === undefined) {
        group.remove();
        continue;
      }
      if (piece === moved && group.matches(".piece")) group.append(marker);
      if (group.dataset.cell === String(at)) continue;
      group.dataset.cell = at;
      group.style.transform = `translate(${(at % cols) * cell}px, ${Math.floor(at / cols) * cell}px)`;
    }
    svg.setAttribute("aria-label", node.label);
  };
  return [box, show];
}
