// Goes through every frame of a page, and returns what a viewer would find wrong.
() => {
  const faults = [], scrub = document.getElementById("scrub");
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const overlap = (a, b) => Math.min(
    Math.min(a.right, b.right) - Math.max(a.left, b.left),
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top),
  );
  const within = (a, b) => a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const screen = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };

  function checkSizes(root, fault) {
    const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const holder = texts.currentNode.parentElement;
      if (!texts.currentNode.data.trim() || !box(holder).width) continue;
      const size = parseFloat(getComputedStyle(holder).fontSize) * (holder.getScreenCTM?.().a ?? 1);
      if (size < 11.95) return fault(`"${texts.currentNode.data}" is ${size} px`);
    }
  }

  function checkDiagram(diagram, fault) {
    checkSizes(diagram, fault);
    const shapes = all("#diagram rect").filter((rect) => rect.nextElementSibling?.matches("text"));
    const boxes = shapes.map(box);
    boxes.forEach((a, n) => boxes.slice(0, n).forEach((b, m) => {
      if (overlap(a, b) > 1.5) fault(`${shapes[n].parentNode.id} covers ${shapes[m].parentNode.id}`);
    }));
    const spokenOf = document.querySelector("#token rect") ?? document.querySelector(".firing rect");
    if (spokenOf && !within(box(spokenOf), box(diagram))) fault("what is spoken of is out of view");
  }

  function checkSolution(pane, fault) {
    const line = document.querySelector(".line.lit");
    if (!line) return;
    const seen = box(line).height <= pane.clientHeight ? line : all(".term").at(-1);
    if (seen ? !within(box(seen), box(pane)) : overlap(box(line), box(pane)) < 20) fault("the lit line is out of view");
  }

  checkSizes(document.body, (words) => faults.push(words));
  for (const part of all("#controls button, #controls input, #say, #solution, #diagram")) {
    if (!within(box(part), screen)) faults.push(`${part.id || part.textContent} is off the screen`);
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("it scrolls sideways");
  for (let frame = 0; frame <= scrub.max; frame++) {
    const fault = (words) => faults.push(`frame ${frame}: ${words}`);
    scrub.value = frame;
    scrub.dispatchEvent(new Event("input"));
    for (const diagram of all("#diagram")) checkDiagram(diagram, fault);
    for (const pane of all("#solution")) checkSolution(pane, fault);
  }
  return faults.slice(0, 5);
}
