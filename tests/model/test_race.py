"""The race, on a fake clock."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import firstbell as fb
from firstbell import Binding, Timer
from firstbell._model import durations, path, proxy
from firstbell._model.race import Race, precedence
from firstbell._model.timeline import Behaviour, play
from firstbell._model.timers import Origin, Quirks, describe

WALL = Timer("wall", Binding.WALL, 10)
IDLE = Timer("idle", Binding.IDLE, 10)
FIRST = Timer("first", Binding.FIRST_BYTE, 10)
SOCKET = Timer("mcp.socket", Binding.IDLE, 10, activity="byte")
MOVE = Timer("move", Binding.WALL, 10, "background")
CONNECT = Timer("connect", Binding.CONNECT, 10)


def bells(timers, **call):
    return [(timer.name, at) for at, timer in play(timers, Behaviour(**call))]


def test_ties_go_to_completion_then_wall_idle_first_byte_socket_and_background():
    order = [WALL, IDLE, FIRST, SOCKET, MOVE]
    assert bells(order, takes=10, first_byte=10) == []
    for at, timer in enumerate(order):
        assert bells(order[at:][::-1], first_byte=math.inf)[0] == (timer.name, 10)


def test_wall_counts_from_the_request_and_connect_from_the_start():
    assert bells([WALL, CONNECT], connect_takes=8) == [("wall", 18)]
    assert bells([WALL, CONNECT], connect_takes=11) == [("connect", 10)]


def test_only_progress_resets_idle_but_any_byte_resets_a_socket():
    assert bells([IDLE], keepalive_every=1) == [("idle", 10)]
    assert bells([IDLE, SOCKET], progress_every=9) == []
    assert bells([SOCKET], keepalive_every=9) == []
    assert bells([SOCKET], first_byte=4) == [("mcp.socket", 14)]


def test_timers_keep_counting_after_a_move():
    life = Timer("life", Binding.WALL, 5, _quirks=Quirks(from_move=True))
    assert bells([MOVE, life]) == [("move", 10), ("life", 15)]
    assert bells([MOVE, Timer("wall", "wall", 12)]) == [("move", 10), ("wall", 12)]


def test_twenty_eight_hours_of_fast_progress_do_not_extend_the_wall():
    assert bells([Timer("wall", "wall", 100_000), IDLE], progress_every=0.001) == [
        ("wall", 100_000)
    ]


def test_an_open_question_holds_the_move_and_the_idle_timer_but_not_the_wall():
    race = Race([MOVE, IDLE, Timer("wall", "wall", 100)])
    race.note("sent", 0)
    race.note("asked", 1)
    assert race.next()[0] == 100
    race.note("answered", 50)
    assert (race.deadline(MOVE), race.deadline(IDLE)) == (52, 60)


def test_the_limit_on_connecting_wins_a_tie_with_the_wall():
    assert precedence(10, CONNECT) < precedence(10, WALL)


def test_a_proxy_keeps_the_header_that_turns_buffering_off_unless_told_to_pass_it():
    stream = path.Stream(Behaviour(), unbuffered=True)
    assert not proxy.Buffering(on=True).relay(stream).unbuffered
    assert proxy.Buffering(on=True, passes_header=True).relay(stream).unbuffered


def test_a_bell_is_described_by_the_setting_that_decided_it_and_what_became_of_that():
    origins = (
        Origin("timeout", 60, "a.json", 3, "adjusted", "clamped to 10"),
        Origin("timeout", 5, "b.json", 1, "shadowed", "a higher file sets it"),
    )
    said = describe(Timer("wall", "wall", 10, origins=origins))
    assert said == "wall (10s; timeout=60 in a.json:3, clamped to 10)"


def second_by_second(timers, call):
    """The same rules as a plain loop over whole seconds, for one call with no time to connect."""
    last = {"progress": 0, "byte": 0}
    moved, rung = False, []
    for now in range(int(call.takes)):
        for timer in sorted(
            timers,
            key=lambda t: (t.action != "stop", ["wall", "idle", "first_byte"].index(t.binding)),
        ):
            since = last[timer.activity] if timer.binding == "idle" else 0
            since = max(since, call.first_byte) if timer._quirks.from_headers else since
            counting = timer.binding != "first_byte" or now <= call.first_byte
            looked_at = now % (timer._quirks.poll or 1) == 0
            if (
                counting
                and looked_at
                and now - since >= timer.seconds
                and not (moved and timer.action != "stop")
            ):
                rung.append((timer.name, now))
                if timer.action == "stop":
                    return rung
                moved = True
        for kind, every in (("progress", call.progress_every), ("byte", call.keepalive_every)):
            due = now % every == 0 or now == call.first_byte >= every
            if now and due and now >= call.first_byte:
                last |= {kind: now, "byte": now}
        last["byte"] = now if now == call.first_byte else last["byte"]
    return rung


small = st.integers(1, 40)
beat = small | st.just(math.inf)
timer = st.one_of(
    st.builds(
        Timer, st.just("wall"), st.just("wall"), small, st.sampled_from(["stop", "background"])
    ),
    st.builds(Timer, st.just("first"), st.just("first_byte"), small),
    st.builds(
        Timer,
        st.just("idle"),
        st.just("idle"),
        small,
        activity=st.sampled_from(["progress", "byte"]),
        _quirks=st.sampled_from([Quirks(), Quirks(poll=7), Quirks(from_headers=True)]),
    ),
)


@given(st.lists(timer, max_size=4), st.integers(1, 200), st.integers(0, 30), beat, beat)
def test_the_timeline_agrees_with_a_loop_over_every_second(
    timers, takes, first, progress, keepalive
):
    call = Behaviour(takes, 0, first, progress, keepalive)
    assert [(t.name, at) for at, t in play(timers, call)] == second_by_second(timers, call)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("500ms", 0.5), ("4.8s", 4.8), ("2m", 120), ("1h30m", 5400), (" 2M ", 120), ("1m 2s", 62)],
)
def test_durations_carry_a_unit(text, seconds):
    assert durations.parse(text) == seconds


def test_a_bare_number_is_refused_with_both_readings():
    with pytest.raises(fb.FirstbellError, match=r"300s is 300 seconds, and 300ms is 0\.3 seconds"):
        durations.parse("300")


@pytest.mark.parametrize("text", ["", "-1s", "1x", "nans", "1e9s", "s", "9" * 400 + "h", "١s"])  # noqa: RUF001
def test_what_is_no_duration_is_refused(text):
    with pytest.raises(fb.FirstbellError):
        durations.parse(text)


@given(st.integers(1, 10**7))
def test_a_shown_duration_reads_back(whole):
    assert durations.parse(durations.show(whole)) == whole


@pytest.mark.parametrize("bad", [-1, math.nan, math.inf, "5", True])
def test_bad_durations_fail_at_the_call(bad):
    for build in (
        lambda: fb.Bash("x", timeout=bad),
        lambda: fb.Tool("s", "t", idle=bad),
        lambda: Timer("t", "wall", bad),
    ):
        with pytest.raises(fb.FirstbellError):
            build()
