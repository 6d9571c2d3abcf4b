import asyncio
import sys
import time

import click

from .._diagnose.measure import infer
from .._live.measure import observe
from .._model.durations import show
from .._model.measured import LONGEST_WINDOW, SHORTEST_WINDOW, Seen
from .._model.servers import Endpoint
from .._model.text import bare_url
from .._report import measurement
from . import options, out, servers
from .meter import Meter


@click.command("measure")
@click.argument("url")
# The default reaches past the usual limits of 60, 100 and 125 s.
@options.duration("--window", "The longest call. A run takes about this long.", "130s")
@servers.header_option
@options.ignored_managed_dir
@options.as_json
def command(url: str, window: float, headers: tuple[str, ...], as_json: bool) -> None:
    """Find the timeouts of a path whose proxies you cannot read.

    Put `firstbell probe --http PORT` behind the URL, on a route of its own: a proxy may take a
    server that times out for dead. Nothing is called until the URL has answered as that probe.
    FIRSTBELL_PROBE_TOKEN is sent if it is set. The exit status is 1 if it cannot tell.

    \b
      firstbell measure https://example.com/probe
      firstbell measure https://example.com/probe --json > path.json
    """
    if not SHORTEST_WINDOW <= window <= LONGEST_WINDOW:
        raise click.UsageError(
            f"--window is from {show(SHORTEST_WINDOW)} to {show(LONGEST_WINDOW)}."
        )
    endpoint = servers.http_endpoint(url, headers)
    with Meter() as meter:
        found = infer(asyncio.run(_observe(endpoint, window, meter)))
    if as_json:
        out.json(measurement.as_json(found, bare_url(url)))
    else:
        out.lines(measurement.lines(found))
    sys.exit(1 if found.doubt else 0)


async def _observe(endpoint: Endpoint, window: float, meter: Meter) -> Seen:
    ends: list[float] = []

    def on_round(seconds: float) -> None:
        ends.append(time.monotonic() + seconds)
        show_time_left(at_once=True)

    def show_time_left(*, at_once: bool = False) -> None:
        doing = "Measuring" if len(ends) == 1 else "Narrowing down a cut that nobody was told of"
        left = max(0, round(ends[-1] - time.monotonic()))
        meter.show(f"{doing}: about {show(left)} to go", at_once=at_once)

    work = asyncio.ensure_future(observe(endpoint, window, on_round))
    while not work.done():
        if ends:
            show_time_left()
        await asyncio.wait([work], timeout=0.5)
    return work.result()
