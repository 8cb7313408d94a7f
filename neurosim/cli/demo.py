"""`neurosim demo`: XOR, from the wiring to the picture."""

import click

import neurosim as ns

INPUTS = [[1, 1], [1, -1], [-1, 1], [-1, -1]]
TARGETS = [[-1], [1], [1], [-1]]


@click.command()
@click.option("-o", "--out", default="xor.svg", help="Where to write the diagram.")
def demo(out: str) -> None:
    """Wire XOR node by node, watch a step, train it and draw it."""
    net = ns.Network(seed=0)
    inputs = [net.add_input() for _ in range(2)]
    hidden = [net.add_hidden(activation="bipolar_sigmoid") for _ in range(4)]
    output = net.add_output(activation="bipolar_sigmoid")
    net.connect_all(inputs, hidden)
    net.connect_all(hidden, [output])
    net.initialize("nguyen_widrow")
    rule = ns.Backprop(learning_rate=0.2)
    click.echo(f"XOR, wired node by node: {net}\n")

    click.echo(f"The messages of one step, for x = {INPUTS[0]} and t = {TARGETS[0]}:")
    for message in net.step(INPUTS[0], TARGETS[0], rule).messages:
        click.echo(f"  {message}")

    twin = net.copy()
    history = net.train(INPUTS, TARGETS, rule, epochs=5000, tolerance=0.05, engine="messages")
    click.echo(
        f"\nAfter {history.epochs} epochs, message by message, E = {history.errors[-1]:.4f}:"
    )
    for x, target in zip(INPUTS, TARGETS, strict=True):
        click.echo(f"  {x[0]:2} XOR {x[1]:2} -> {net.forward(x)[0]:6.3f}  (target {target[0]:2})")

    twin.train(INPUTS, TARGETS, rule, epochs=history.epochs, engine="matrix")
    gaps = [a.weight - b.weight for a, b in zip(net.connections, twin.connections, strict=True)]
    gaps += [a.bias - b.bias for a, b in zip(net.neurons, twin.neurons, strict=True)]
    click.echo(f"\nLargest difference from the matrix engine's weights: {max(map(abs, gaps)):.1e}")

    net.draw(out)
    click.echo(f"Wrote the diagram to {out}")
