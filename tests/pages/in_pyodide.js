// Installs every wheel in a folder into Pyodide, and runs a Python program there.
const { readFileSync } = require("node:fs");
const { loadPyodide } = require("pyodide");
const [wheels, program] = process.argv.slice(2);

loadPyodide().then(async (pyodide) => {
  pyodide.mountNodeFS("/wheels", wheels);
  await pyodide.runPythonAsync(`
import pathlib, site, zipfile
for wheel in pathlib.Path("/wheels").glob("*.whl"):
    zipfile.ZipFile(wheel).extractall(site.getsitepackages()[0])
`);
  await pyodide.runPythonAsync(readFileSync(program, "utf-8"));
}).catch((error) => {
  console.error(error.message);
  process.exit(1);
});
