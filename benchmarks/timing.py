"""Time and peak memory of one call."""

import time
import tracemalloc

import matplotlib.pyplot as plt


def best_time(func, budget=1.5, most=30):
    """Return the least time over as many calls as fit in `budget`, and the result."""
    times = []
    time.sleep(0.2)  # lets the thread pools of the last call stop spinning
    while sum(times) < budget and len(times) < most:
        started = time.perf_counter()
        result = func()
        times.append(time.perf_counter() - started)
        plt.close("all")
    return min(times), result


def peak_megabytes(func):
    """Return the most memory that Python and NumPy hold during a call."""
    tracemalloc.start()
    func()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    plt.close("all")
    return peak / 1e6


def seconds(value):
    """Format a time with two or three digits."""
    return f"{value:.3g} s" if value >= 0.9995 else f"{1000 * value:.3g} ms"
