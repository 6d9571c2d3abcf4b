import statistics
import time


async def interleaved(work, rounds, batch=1):
    """The median seconds of each piece of work. Taking turns spreads the machine's noise evenly."""
    times = {name: [] for name in work}
    for turn in range(rounds + 1):
        for name, once in work.items():
            for _ in range(batch):
                start = time.perf_counter()
                await once()
                times[name] += [time.perf_counter() - start] if turn else []
    return {name: statistics.median(each) for name, each in times.items()}


def show(medians):
    floor = next(iter(medians.values()))
    for name, seconds in medians.items():
        print(f"{name:32}{seconds * 1000:10.2f} ms {seconds / floor:8.2f}x", flush=True)
