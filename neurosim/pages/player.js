// Shows the frames that Python worked out.
const PACE = 1300; // milliseconds for a frame
const MARKS = ["lit", "near", "term", "waiting", "firing"];
const svg = document.querySelector("#diagram svg");
const pane = $("solution");
const group = (id) => Object.assign(document.createElementNS(svg.namespaceURI, "g"), { id });

// A message passes under the weights and the neurons, so it never covers a number.
const token = svg.insertBefore(group("token"), svg.querySelector(".node"));
const label = svg.appendChild(group("label"));

// The SVG of each part that some frame changes: as it was at first, and as it is.
const first = {};
for (const frame of data.frames) {
  for (const id in frame.parts) first[id] = $(id).innerHTML;
}
const current = { ...first };
let view = null;
let motion = null;

function showParts(at) {
  const changes = data.frames.slice(0, at + 1).map((frame) => frame.parts);
  const parts = Object.assign({}, first, ...changes);
  for (const id in parts) {
    if (current[id] !== parts[id]) $(id).innerHTML = current[id] = parts[id];
  }
}

function showLines({ lines, term }) {
  if (!lines.length) {
    pane.scrollTop = 0;
    return;
  }
  const found = lines.map((key) => pane.querySelector(`[data-key="${key}"]`));
  const main = found.at(-1);
  for (const line of found) line.classList.add(line === main ? "lit" : "near");
  const pieces = [...main.querySelectorAll(`[data-piece="${term}"]`)];
  for (const piece of pieces) piece.classList.add("term");

  const bottomOf = (element) => element.offsetTop + element.offsetHeight;
  const room = pane.clientHeight;
  const top = Math.min(...found.map((line) => line.offsetTop));
  const centred = (top + bottomOf(main) - room) / 2;
  pane.scrollTop = Math.min(main.offsetTop, Math.max(centred, bottomOf(main) - room));
  // The line may be taller than the pane.
  if (pieces.length) pane.scrollTop = Math.max(pane.scrollTop, bottomOf(pieces.at(-1)) - room);
}

// A box is two spans: across, and down.
function around(box, other) {
  return box.map(([low, high], axis) => [Math.min(low, other[axis][0]), Math.max(high, other[axis][1])]);
}

// The width and height of the view: all of the figure, if its text would then be large enough.
function sizeOfView() {
  const room = [$("diagram").clientWidth, $("diagram").clientHeight];
  const smallestText = Math.max(12.1, 0.016 * Math.min(innerWidth, innerHeight)); // pixels
  const leastZoom = smallestText / data.smallest;
  const zoomToFit = Math.min(...data.bounds.map(([low, high], axis) => room[axis] / (high - low)));
  const zoom = Math.min(Math.max(zoomToFit, leastZoom), 2.5 * leastZoom);
  return room.map((pixels) => pixels / zoom);
}

// It holds as much of what the frame speaks of as fits, the most important first.
function viewOf({ focus }) {
  const sizes = sizeOfView();
  let box = focus[0] ?? data.bounds;
  for (const other of focus) {
    const both = around(box, other);
    if (both.every(([low, high], axis) => high - low <= sizes[axis])) box = both;
  }
  const corner = sizes.map((size, axis) => {
    const [low, high] = data.bounds[axis];
    if (high - low <= size) return (low + high - size) / 2;
    const [from, to] = box[axis];
    const isInView = view && view[axis] <= from && to <= view[axis] + size;
    const wanted = isInView ? view[axis] : (from + to - size) / 2;
    return Math.max(low, Math.min(high - size, wanted));
  });
  return [...corner, ...sizes];
}

// The view pans in the first half of the time, and the message travels for all of it.
function showMotion(frame, milliseconds) {
  cancelAnimationFrame(motion);
  if (!$("diagram").clientWidth || !$("diagram").clientHeight) return;
  const start = performance.now();
  const to = viewOf(frame);
  const from = view ?? to;
  const [dx, dy] = frame.from ?? [0, 0];
  view = to;

  function move() {
    const done = milliseconds ? Math.min(1, (performance.now() - start) / milliseconds) : 1;
    const panned = Math.min(1, 2 * done);
    svg.setAttribute("viewBox", to.map((end, n) => from[n] + panned * (end - from[n])).join(" "));
    token.setAttribute("transform", `translate(${(1 - done) * dx} ${(1 - done) * dy})`);
    if (done < 1) motion = requestAnimationFrame(move);
  }

  move();
}

play(data.frames.length, PACE, (at, milliseconds) => {
  const frame = data.frames[at];
  for (const mark of MARKS) {
    for (const each of document.querySelectorAll(`.${mark}`)) each.classList.remove(mark);
  }
  for (const [id, mark] of Object.entries(frame.marks)) $(id).classList.add(mark);
  $("say").textContent = frame.say;
  token.innerHTML = frame.token ?? "";
  label.innerHTML = frame.label ?? "";
  showParts(at);
  showLines(frame);
  showMotion(frame, milliseconds);
});
