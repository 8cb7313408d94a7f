"""Letters on a grid: learn them clean, then recognise them with pixels flipped."""

import numpy as np

import neurosim as ns

LETTERS = "AEHOT"
GRID = """
.###. ##### #...# .###. #####
#...# #.... #...# #...# ..#..
#...# #.... #...# #...# ..#..
##### ####. ##### #...# ..#..
#...# #.... #...# #...# ..#..
#...# #.... #...# #...# ..#..
#...# ##### #...# .###. ..#..
"""
rows = [line.split() for line in GRID.strip().splitlines()]
pictures = ["".join(letter) for letter in zip(*rows, strict=True)]
inputs = np.array([[1 if pixel == "#" else -1 for pixel in picture] for picture in pictures])

net = ns.Network.layered(35, 5, activation="softmax", init="xavier", seed=0)
net.train(inputs, np.eye(5), ns.Backprop(0.1, weight_decay=0.1, loss="cross_entropy"), epochs=100)

random = np.random.default_rng(0)
for noise in (0, 0.1, 0.2, 0.3):
    truth = random.integers(5, size=1000)
    noisy = inputs[truth] * np.where(random.random((1000, 35)) < noise, -1, 1)
    right = net.predict(noisy).argmax(axis=1) == truth
    print(f"{noise:4.0%} of the pixels flipped: {right.mean():.0%} of {LETTERS} recognised")
    assert noise or right.all()
