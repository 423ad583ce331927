// A row of small states. Of too many, it shows both ends and the one that is spoken of, and counts the rest.

const SPACING = 0.4, GAP_WIDTH = 2.6, LETTER_WIDTH = 0.53, NOTE_HEIGHT = 0.95; // in rem
const LONG_NUMBER = /\d[\d,]*\.\d{3,}(?:e[+-]\d+)?|(?=[\d/]{8})\d+\/\d+/gi;

/** Text with its long decimals and fractions rounded to two places, or to three digits if small or huge. */
function rounded(text) {
  return text.replace(LONG_NUMBER, (written) => {
    const [above, below = 1] = written.replaceAll(",", "").split("/"), number = above / below;
    if (!Number.isFinite(number)) return written;
    if (number < 1 || number >= 1e12) return number.toPrecision(3);
    return number.toLocaleString("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
  });
}

/** `wholeNoteOf(node)` is written below each, rounded. Of a sum that is too wide, only the total is. */
function showStrip(list, recording, nodes, subject, wholeNoteOf) {
  const unit = rem(), room = list.clientWidth / unit, height = list.clientHeight / unit - NOTE_HEIGHT;
  const gaps = nodes.length > 3 ? 1 + nodes.slice(2, -2).includes(subject) : 0;
  const widest = nodes.length < 3 ? room / 2 : (room - gaps * (GAP_WIDTH + SPACING) - 2 * SPACING) / 3;
  const noteOf = (node) => {
    const note = rounded(wholeNoteOf(node));
    const forms = [note, note.replace(/[^ ]*=(?!.* )/, "="), note.replace(/^.*=(?!.* )/, "=")];
    return forms.find((form) => form.length * 0.45 <= widest) ?? forms.at(-1);
  };
  const widthOf = (at) => {
    const node = nodes[at], shape = shapeOf(recording, node);
    const wanted = shape ? shape * height : Math.min(node.label.length, 22) * LETTER_WIDTH + 0.6;
    return Math.max(Math.min(wanted, room / 3), noteOf(node).length * 0.48, 1.5);
  };
  const isLarge = recording.board && recording.board.rows * recording.board.cols > 100;
  const chosen = choose(nodes.length, nodes.indexOf(subject), widthOf, room, isLarge ? 4 : 24);

  const shows = [];
  list.replaceChildren(...chosen.flatMap((at, place) => {
    const node = nodes[at], item = element("li"), [box, show] = makeState(recording, true);
    item.append(box, element("span", noteOf(node), "note"));
    item.title = wholeNoteOf(node);
    item.classList.toggle("subject", node === subject);
    item.classList.toggle("seen", node.isRepeat);
    item.style.width = `${widthOf(at)}rem`;
    item.style.minWidth = `${Math.min(noteOf(node).length * 0.45, widest)}rem`;
    shows.push(() => show(node));
    const skipped = at - (chosen[place - 1] ?? -1) - 1;
    return skipped ? [element("li", `${figure(skipped)} more`, "more"), item] : [item];
  }));
  for (const show of shows) show();
}

/** The places that are shown, in order: the ends, the subject, and then from both ends inwards. */
function choose(count, subject, widthOf, room, most) {
  const inOrder = (places) => [...new Set(places)].filter((at) => 0 <= at && at < count).sort((a, b) => a - b);
  const width = (places) => places.reduce((sum, at, place) => {
    const followsGap = place > 0 && places[place - 1] !== at - 1;
    return sum + widthOf(at) + SPACING + followsGap * (GAP_WIDTH + SPACING);
  }, 0);
  const all = inOrder(Array(Math.min(count, most)).keys());
  if (count <= most && width(all) <= room) return all;
  let chosen = inOrder([0, subject, count - 1]);
  for (let turn = 2; turn < count && chosen.length < most; turn++) {
    const more = inOrder([...chosen, turn % 2 ? count - 1 - (turn >> 1) : turn >> 1]);
    if (width(more) > room) break;
    chosen = more;
  }
  return chosen;
}
