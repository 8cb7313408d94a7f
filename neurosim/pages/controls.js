// The buttons and the keys. Nothing of the network's is computed in any of these scripts.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

// `show(frame, milliseconds)` shows a frame, and may take so long to move things into place.
function play(count, pace, show) {
  const last = count - 1;
  const speed = $("speed");
  const jumps = [...document.querySelectorAll("[data-frame]")];
  const still = matchMedia("(prefers-reduced-motion: reduce)");
  let at = 0;
  let timer = null;

  function move(frame, moving) {
    at = Math.max(0, Math.min(last, frame));
    $("scrub").value = at;
    $("count").value = `${at} / ${last}`;
    const phase = jumps.findLast((jump) => jump.dataset.frame <= at);
    for (const jump of jumps) jump.setAttribute("aria-current", jump === phase);
    show(at, moving && !still.matches ? (0.6 * pace) / speed.value : 0);
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    $("play").textContent = "Play";
  }

  function tick() {
    move(at + 1, true);
    if (at === last) pause();
    else timer = setTimeout(tick, pace / speed.value);
  }

  function toggle() {
    if (timer) return pause();
    $("play").textContent = "Pause";
    if (at === last) at = 0;
    tick();
  }

  function go(frame) {
    pause();
    move(frame, false);
  }

  function faster(by) {
    speed.selectedIndex = Math.max(0, Math.min(speed.length - 1, speed.selectedIndex + by));
  }

  function fullScreen() {
    if (document.fullscreenElement) document.exitFullscreen();
    else if (document.fullscreenEnabled) document.documentElement.requestFullscreen().catch(() => {});
  }

  const back = () => go(at - 1);
  const next = () => go(at + 1);
  const keys = {
    ArrowLeft: back, PageUp: back, ArrowRight: next, PageDown: next, " ": toggle,
    Home: () => go(0), End: () => go(last), "+": () => faster(1), "-": () => faster(-1), z: fullScreen,
  };
  for (const jump of jumps) {
    jump.onclick = keys[jump.textContent[0].toLowerCase()] = () => go(Number(jump.dataset.frame));
  }
  document.onkeydown = (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]();
  };
  // Otherwise the space bar would also press the last button that was clicked.
  document.onkeyup = (event) => event.key === " " && event.preventDefault();
  $("scrub").max = last;
  $("scrub").oninput = () => go(Number($("scrub").value));
  $("back").onclick = back;
  $("next").onclick = next;
  $("play").onclick = toggle;
  $("full").onclick = fullScreen;
  $("full").hidden = !document.fullscreenEnabled;

  // In a notebook or a hidden tab, the page may have no size until later.
  new ResizeObserver(() => move(at, false)).observe(document.body);
  move(0, false);
}
