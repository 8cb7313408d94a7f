// Shows the pictures that Python worked out.
function paint(canvas, block, raster) {
  const [start, side] = raster ?? [0, 1], image = new ImageData(side, side);
  if (raster) for (let n = 0; n < side * side; n++) image.data.set(data.palette[block[start + n]], 4 * n);
  canvas.width = canvas.height = side;
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function showRun(run, picture, block) {
  const graphs = run.querySelectorAll(".graph"), graph = graphs[picture.graph];
  for (const each of graphs) each.hidden = each !== graph;
  graph.querySelectorAll("path").forEach((edge, n) => {
    const [stroke, strokeWidth, opacity] = data.pens[block[picture.weights + n]];
    Object.assign(edge.style, { stroke, strokeWidth, opacity });
  });

  // A neuron that is pointed at, or that has the focus, shows its own response on the plane.
  let plane = picture.plane, say = picture.say;
  graph.querySelectorAll("canvas").forEach((neuron, n) => {
    const [start, side] = picture.responses ?? [], response = side ? [start + n * side * side, side] : null;
    paint(neuron, block, response);
    if (neuron.matches(":hover, :focus")) [plane, say] = [plane && response, `${picture.say}: ${neuron.title}`];
  });
  run.querySelector(".say").textContent = say;
  run.querySelector(".marker")?.setAttribute("d", picture.marker);
  run.querySelector(".lines")?.setAttribute("d", picture.lines);
  for (const canvas of run.querySelectorAll(".plane canvas")) paint(canvas, block, plane);
}

const packed = new Blob([Uint8Array.from(atob(data.block), (letter) => letter.charCodeAt(0))]);
new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer().then((buffer) => {
  const block = new Uint8Array(buffer), runs = document.querySelectorAll(".run");
  let at = 0;
  const show = () => runs.forEach((run, n) => showRun(run, data.runs[n][data.timeline[at][n]], block));
  for (const event of ["mouseover", "focusin", "focusout"]) document.querySelector("main").addEventListener(event, show);
  play(data.timeline.length, data.timeline.length < 40 ? 600 : 150, (frame) => {
    at = frame;
    show();
  });
});
