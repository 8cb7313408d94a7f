"""A small convolution on the 8x8 digits, which come with scikit-learn."""

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import neurosim as ns

pixels, digits = load_digits(return_X_y=True)
x, x_test, t, t_test = train_test_split(pixels / 16, np.eye(10)[digits], random_state=0)

net = ns.Network(seed=0)
image = ns.layers.inputs(net, 8, 8)
features = ns.layers.conv2d(net, image, 3, channels=8, stride=2, padding=1)
net.connect_all(features, [net.add_output(activation="softmax") for _ in range(10)])
net.initialize("he")
net.train(x, t, ns.Adam(0.01, loss="cross_entropy"), epochs=30, batch_size=32, shuffle=True)
net.draw().save("convolution.svg")

accuracy = np.mean(net.predict(x_test).argmax(axis=1) == t_test.argmax(axis=1))
print(f"{accuracy:.1%} of {len(x_test)} held-out digits are right")
assert accuracy >= 0.95
