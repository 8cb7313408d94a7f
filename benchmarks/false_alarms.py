"""`python -m benchmarks.false_alarms`: 10,000 examples on each right implementation."""

from concurrent.futures import ProcessPoolExecutor

from tests.testing.right import RIGHT


def passes(name):
    check, function, options = RIGHT[name]
    for seed in range(10):
        check(function, **options, examples=1000, seed=seed)
    return f"{name}: no false alarm"


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        for line in pool.map(passes, RIGHT):
            print(line, flush=True)
