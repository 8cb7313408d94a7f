// Renders each formula on stdin with KaTeX and with MathJax. An error in either is fatal.
const katex = require("katex");
const { mathjax } = require("mathjax-full/js/mathjax.js");
const { TeX } = require("mathjax-full/js/input/tex.js");
const { SVG } = require("mathjax-full/js/output/svg.js");
const { liteAdaptor } = require("mathjax-full/js/adaptors/liteAdaptor.js");
require("mathjax-full/js/input/tex/AllPackages.js");
require("mathjax-full/js/handlers/html.js").RegisterHTMLHandler(liteAdaptor());

const tex = new TeX({
  packages: ["base", "ams", "boldsymbol"],
  formatError: (_, error) => { throw new Error(error.message); },
});
const page = mathjax.document("", { InputJax: tex, OutputJax: new SVG() });
const rendered = JSON.parse(require("fs").readFileSync(0, "utf8")).map((formula) => {
  page.convert(formula, { display: true });
  return katex.renderToString(formula, { displayMode: true, output: "mathml", strict: "ignore" });
});
console.log(JSON.stringify(rendered.map((each) => each.replace(/<annotation.*|<[^>]*>/gs, ""))));
