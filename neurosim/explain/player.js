// Shows the frames that Python worked out. No number of the network's is computed here.
const $ = (id) => document.getElementById(id);
const frames = JSON.parse($("frames").textContent);
const last = frames.length - 1;
const still = matchMedia("(prefers-reduced-motion: reduce)");
const PACE = 1300, TRAVEL = 800; // milliseconds
let at = 0, timer = null, flight = null;

function add(tag, attributes, parent = document.querySelector("svg .graph")) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return parent.appendChild(element);
}

// The badge over each neuron, and the text that shows each weight or bias.
const badges = {}, weights = {};
for (const frame of frames) {
  for (const id in frame.badges) badges[id] ??= add("text", { class: "badge" });
  for (const id in frame.weights) {
    const text = [...$(id).querySelectorAll("text")].findLast((t) => /^[\d.e−]+$/.test(t.textContent));
    weights[id] = { text, original: text.textContent };
  }
}
const token = add("g", { id: "token" });
const pill = add("rect", { y: -7.5, height: 15, rx: 7.5 }, token), carried = add("text", { y: 3.5 }, token);

function showState() {
  const badge = {}, weight = {};
  for (const frame of frames.slice(0, at + 1)) {
    Object.assign(badge, frame.badges);
    Object.assign(weight, frame.weights);
  }
  for (const [id, text] of Object.entries(badges)) {
    const box = $(id).firstElementChild.getBBox();
    text.setAttribute("x", box.x + box.width / 2);
    text.setAttribute("y", box.y - 4);
    text.textContent = badge[id] ?? "";
  }
  for (const [id, { text, original }] of Object.entries(weights)) {
    const box = $(id).firstElementChild.getBBox();
    text.setAttribute("x", box.x + box.width / 2);
    text.setAttribute("text-anchor", "middle");
    text.textContent = weight[id] ?? original;
    text.classList.toggle("changed", id in weight);
  }
}

function send({ edge, back, value }) {
  cancelAnimationFrame(flight);
  carried.textContent = value ?? "";
  const width = value ? carried.getComputedTextLength() + 10 : 0;
  pill.setAttribute("width", width);
  pill.setAttribute("x", -width / 2);
  if (!value) return;
  const path = $(edge).querySelector("path"), start = performance.now();
  (function move() {
    const done = still.matches ? 1 : Math.min(1, (performance.now() - start) / TRAVEL);
    const along = 0.1 + 0.6 * done;
    const { x, y } = path.getPointAtLength((back ? 1 - along : along) * path.getTotalLength());
    token.setAttribute("transform", `translate(${x} ${y})`);
    if (done < 1) flight = requestAnimationFrame(move);
  })();
}

function show(position) {
  at = Math.max(0, Math.min(last, position));
  const frame = frames[at];
  for (const each of document.querySelectorAll(".lit, .waiting, .firing")) each.classList.remove("lit", "waiting", "firing");
  for (const [id, mark] of [[frame.edge, "lit"], [frame.waiting, "waiting"], [frame.firing, "firing"]]) if (id) $(id).classList.add(mark);
  const lines = frame.lines.map((key) => document.querySelector(`.line[data-key="${key}"]`));
  for (const line of lines) line.classList.add("lit");
  const top = lines.length ? lines[0].offsetTop - $("solution").clientHeight / 3 : 0;
  $("solution").scrollTo({ top, behavior: still.matches ? "auto" : "smooth" });
  $("say").textContent = frame.say;
  $("scrub").value = at;
  $("count").value = `${at} / ${last}`;
  showState();
  send(frame);
  if (at === last) pause();
}

function pause() {
  clearInterval(timer);
  timer = null;
  $("play").textContent = "Play";
}

function toggle() {
  if (timer) return pause();
  timer = setInterval(() => show(at + 1), PACE);
  $("play").textContent = "Pause";
  show(at === last ? 1 : at + 1);
}

function go(position) {
  pause();
  show(position);
}

$("scrub").max = last;
$("scrub").oninput = () => go(Number($("scrub").value));
$("back").onclick = () => go(at - 1);
$("next").onclick = () => go(at + 1);
$("play").onclick = toggle;
document.onkeydown = (event) => {
  const position = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: last }[event.key];
  const space = event.key === " " && event.target.tagName !== "BUTTON"; // a button handles its own
  if (event.altKey || event.ctrlKey || event.metaKey || (position === undefined && !space)) return;
  event.preventDefault();
  if (space) toggle();
  else go(position);
};
show(0);
