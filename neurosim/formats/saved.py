"""The saved file: a network's description as JSON, a line for each neuron and connection."""

import json
from collections.abc import Iterable
from pathlib import Path

from neurosim.errors import (
    FileFormatError,
    InvalidValueError,
    NeurosimError,
    TooLargeError,
)
from neurosim.formats.describing import describe
from neurosim.formats.rebuilding import checked_activations, rebuild
from neurosim.formulas.activation import Activation
from neurosim.formulas.data import Record
from neurosim.model.wiring import Wiring
from neurosim.system import FilePath, read_file, write_file

OTHER_FORMATS = (".svg", ".png", ".pdf", ".dot", ".tex", ".tikz", ".html", ".onnx")
FOREIGN = {
    "an ONNX model": (".onnx",),
    "a PyTorch file": (".pt", ".pth", ".ckpt", ".safetensors"),
    "a Keras model": (".h5", ".keras"),
    "a pickle": (".pkl", ".pickle", ".joblib"),
    "GraphML": (".graphml",),
}
MAX_BYTES = 2_000_000_000  # holds the largest network, with Adam's memory of it


def save(wiring: Wiring, path: FilePath) -> None:
    if Path(path).suffix.lower() in OTHER_FORMATS:
        raise InvalidValueError(f"save writes JSON: for {path}, use draw, export_onnx or a trace")
    content = _as_json(describe(wiring)).encode()
    if len(content) > MAX_BYTES:
        raise TooLargeError(f"{path} would be too large to load again: shorten the names")
    write_file(path, content)


def _as_json(description: Record) -> str:
    """A line for each entry or, if that is a list, for each of its items."""
    dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    entries = []
    for key, value in description.items():
        if isinstance(value, list) and value:
            lines = ",\n    ".join(map(dumps, value))
            entries.append(f'  "{key}": [\n    {lines}\n  ]')
        else:
            entries.append(f'  "{key}": {dumps(value)}')
    return "{\n" + ",\n".join(entries) + "\n}\n"


def load(path: FilePath, activations: Iterable[Activation]) -> Wiring:
    activations = checked_activations(activations)
    content = read_file(path, MAX_BYTES)
    try:
        return rebuild(json.loads(content), activations)
    except NeurosimError as error:
        raise FileFormatError(f"cannot load {path}: {error}") from None
    except (ValueError, RecursionError) as error:
        cause = f"it is damaged, or is not JSON ({error})" if content.strip() else "it is empty"
        raise FileFormatError(f"cannot load {path}: {_foreign(path) or cause}") from None


def _foreign(path: FilePath) -> str | None:
    suffix = Path(path).suffix.lower()
    for kind, suffixes in FOREIGN.items():
        if suffix in suffixes:
            return (
                f"it is {kind}, and not a saved network. In Python, Network.from_torch, "
                "from_sklearn and from_networkx convert a model, which save then writes"
            )
    return None
