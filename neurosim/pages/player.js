// Shows the frames that Python worked out.
const svg = document.querySelector("#diagram svg"), pane = $("solution");
const group = (id) => Object.assign(document.createElementNS(svg.namespaceURI, "g"), { id });

// A message passes under the weights and the neurons, so it never covers a number.
const token = svg.insertBefore(group("token"), svg.querySelector(".node"));
const label = svg.appendChild(group("label"));
const first = {}, current = {};
for (const frame of data.frames) for (const id in frame.parts) current[id] = first[id] = $(id).innerHTML;
let view = null, motion = null;

function showParts(at) {
  const parts = Object.assign({}, first, ...data.frames.slice(0, at + 1).map((frame) => frame.parts));
  for (const id in parts) if (current[id] !== parts[id]) $(id).innerHTML = current[id] = parts[id];
}

function showLines({ lines, term }) {
  const found = lines.map((key) => pane.querySelector(`[data-key="${key}"]`)), main = found.at(-1);
  for (const line of found) line.classList.add(line === main ? "lit" : "near");
  for (const piece of main?.querySelectorAll(`[data-piece="${term}"]`) ?? []) piece.classList.add("term");
  if (!main) return void (pane.scrollTop = 0);
  const bottom = main.offsetTop + main.offsetHeight, room = pane.clientHeight;
  const centred = (Math.min(...found.map((line) => line.offsetTop)) + bottom - room) / 2;
  pane.scrollTop = Math.min(main.offsetTop, Math.max(centred, bottom - room));
  const piece = [...main.querySelectorAll(".term")].at(-1); // in a line that is taller than the pane
  if (piece) pane.scrollTop = Math.max(pane.scrollTop, piece.offsetTop + piece.offsetHeight - room);
}

// The part of the figure to show: all of it if its text would be large enough, and otherwise as
// much of what the frame speaks of as fits, the most important first. A box is two spans.
function viewOf({ focus }) {
  const { clientWidth, clientHeight } = $("diagram"), room = [clientWidth, clientHeight];
  const least = Math.max(12.1, 0.016 * Math.min(innerWidth, innerHeight)) / data.smallest;
  const fit = Math.min(...data.bounds.map(([low, high], axis) => room[axis] / (high - low)));
  const sizes = room.map((pixels) => pixels / Math.min(Math.max(fit, least), 2.5 * least));
  let box = focus[0] ?? data.bounds;
  for (const other of focus) {
    const both = box.map(([low, high], axis) => [Math.min(low, other[axis][0]), Math.max(high, other[axis][1])]);
    if (both.every(([low, high], axis) => high - low <= sizes[axis])) box = both;
  }
  const corner = sizes.map((size, axis) => {
    const [low, high] = data.bounds[axis], [from, to] = box[axis];
    if (high - low <= size) return (low + high - size) / 2;
    const isInView = view && view[axis] <= from && to <= view[axis] + size;
    return Math.max(low, Math.min(high - size, isInView ? view[axis] : (from + to - size) / 2));
  });
  return [...corner, ...sizes];
}

function showMotion(frame, milliseconds) {
  cancelAnimationFrame(motion);
  if (!$("diagram").clientWidth || !$("diagram").clientHeight) return;
  const start = performance.now(), to = viewOf(frame), from = view ?? to;
  view = to;
  (function move() {
    const done = milliseconds ? Math.min(1, (performance.now() - start) / milliseconds) : 1;
    const panned = Math.min(1, 2 * done), [dx, dy] = frame.from ?? [0, 0];
    svg.setAttribute("viewBox", to.map((end, n) => from[n] + panned * (end - from[n])).join(" "));
    token.setAttribute("transform", `translate(${(1 - done) * dx} ${(1 - done) * dy})`);
    if (done < 1) motion = requestAnimationFrame(move);
  })();
}

play(data.frames.length, 1300, (at, milliseconds) => {
  const frame = data.frames[at], marks = ["lit", "near", "term", "waiting", "firing"];
  for (const each of document.querySelectorAll(marks.map((mark) => `.${mark}`))) each.classList.remove(...marks);
  for (const [id, mark] of Object.entries(frame.marks)) $(id).classList.add(mark);
  $("say").textContent = frame.say;
  token.innerHTML = frame.token ?? "";
  label.innerHTML = frame.label ?? "";
  showParts(at);
  showLines(frame);
  showMotion(frame, milliseconds);
});
