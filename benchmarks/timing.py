"""How everything here is timed."""

import time

ROUNDS, LONG_ENOUGH = 5, 0.1  # seconds


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def best(function, rounds=3):
    return min(seconds(function) for _ in range(rounds))


def race(contenders, rounds=ROUNDS, pause=0.15):
    """Microseconds a pattern for each {name: (contender, work)}: the best of 2 x `rounds`.

    Each job is first grown until it lasts about LONG_ENOUGH, which also leaves compiling out.
    """
    ready = {}
    for name, (contender, work) in contenders.items():
        patterns = 64
        for _ in range(3):
            sized = work.sized(patterns)
            run, _ = contender(sized)
            run()
            patterns = max(16, int(sized.patterns * LONG_ENOUGH / seconds(run)))
        ready[name] = run, sized.patterns
    times = dict.fromkeys(ready, float("inf"))
    for _ in range(rounds):
        for name, (run, patterns) in ready.items():
            time.sleep(pause)  # until the last contender's idle threads stop spinning
            times[name] = min(times[name], 1e6 * best(run, 2) / patterns)
    return times


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def figure(value):
    """Three significant figures."""
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"
