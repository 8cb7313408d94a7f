"""The saved file: a network's description as JSON, a line for each neuron and connection."""

import json
from collections.abc import Iterable
from pathlib import Path

from neurosim.errors import (
    FileFormatError,
    InvalidTypeError,
    InvalidValueError,
    NeurosimError,
    TooLargeError,
)
from neurosim.formats.describing import describe
from neurosim.formats.rebuilding import rebuild
from neurosim.formulas.activations import Activation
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
    dumps = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    entries = []
    for key, value in describe(wiring).items():
        if isinstance(value, list) and value:
            lines = ",\n    ".join(map(dumps, value))
            entries.append(f'  "{key}": [\n    {lines}\n  ]')
        else:
            entries.append(f'  "{key}": {dumps(value)}')
    content = ("{\n" + ",\n".join(entries) + "\n}\n").encode()
    if len(content) > MAX_BYTES:
        raise TooLargeError(f"{path} would be too large to load again: shorten the names")
    write_file(path, content)


def load(path: FilePath, activations: Iterable[Activation]) -> Wiring:
    activations = list(activations) if isinstance(activations, Iterable) else [activations]
    if not all(isinstance(each, Activation) for each in activations):
        raise InvalidTypeError("activations must be a list of Activation objects")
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
    kind = next((kind for kind, suffixes in FOREIGN.items() if suffix in suffixes), None)
    return kind and (
        f"it is {kind}, and not a saved network. In Python, Network.from_torch, from_sklearn and "
        "from_networkx convert a model, which save then writes"
    )
