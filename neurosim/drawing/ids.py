"""What a neuron's node, a connection's edge and its label are called, in a figure and its SVG."""

from neurosim.model.plan import Link


def node_id(neuron: int) -> str:
    return f"n{neuron}"


def edge_id(link: Link) -> str:
    return f"edge_{_ends(link)}"


def label_id(link: Link) -> str:
    return f"label_{_ends(link)}"


def _ends(link: Link) -> str:
    return f"{'bias' if link.is_bias else link.sender}_{link.receiver}"
