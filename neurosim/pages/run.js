// Shows the pictures that Python worked out. Their rasters lie in one block of bytes, and each is
// given as [start, side].
const SLOW = 600, QUICK = 150; // milliseconds for a frame
const MANY_FRAMES = 40;

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

// With no raster, the canvas is left clear.
function paint(canvas, block, raster) {
  const [start, side] = raster ?? [0, 1];
  const image = new ImageData(side, side);
  if (raster) {
    for (let n = 0; n < side * side; n++) image.data.set(data.palette[block[start + n]], 4 * n);
  }
  canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function responseOf(picture, neuron) {
  if (!picture.responses) return null;
  const [start, side] = picture.responses;
  return [start + neuron * side * side, side];
}

function showRun(run, picture, block) {
  const graphs = run.querySelectorAll(".graph");
  const graph = graphs[picture.graph];
  for (const each of graphs) each.hidden = each !== graph;
  graph.querySelectorAll("path").forEach((edge, n) => {
    const [stroke, strokeWidth, opacity] = data.pens[block[picture.weights + n]];
    Object.assign(edge.style, { stroke, strokeWidth, opacity });
  });

  // A neuron that is pointed at, or that has the focus, shows its own response on the plane.
  let plane = picture.plane;
  let say = picture.say;
  graph.querySelectorAll("canvas").forEach((neuron, n) => {
    const response = responseOf(picture, n);
    paint(neuron, block, response);
    if (neuron.matches(":hover, :focus")) {
      if (plane) plane = response;
      say = `${picture.say}: ${neuron.title}`;
    }
  });
  run.querySelector(".say").textContent = say;
  run.querySelector(".marker")?.setAttribute("d", picture.marker);
  run.querySelector(".lines")?.setAttribute("d", picture.lines);
  for (const canvas of run.querySelectorAll(".plane canvas")) paint(canvas, block, plane);
}

unpack(data.block).then((block) => {
  const runs = document.querySelectorAll(".run");
  let at = 0;

  function show() {
    runs.forEach((run, n) => showRun(run, data.runs[n][data.timeline[at][n]], block));
  }

  for (const event of ["mouseover", "focusin", "focusout"]) {
    document.querySelector("main").addEventListener(event, show);
  }
  play(data.timeline.length, data.timeline.length < MANY_FRAMES ? SLOW : QUICK, (frame) => {
    at = frame;
    show();
  });
});
