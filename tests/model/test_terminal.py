import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstbell._model.terminal import Screen, render

SHOWN = {
    "\x1b[1;31mred\x1b[0m\x1b(B\n": "red\n",
    "10%\r50%\r100%\ndone": "100%\ndone",
    "hello world\rbye": "byelo world",
    "hello world\r\x1b[Kbye": "bye",
    "long line\x1b[2K\x1b[1Gok": "ok",
    "dos\r\nlines\r\n": "dos\nlines\n",
    "last\r": "last",
    "ab\b\bxy\a": "xy",
    "a 0%\nb 0%\n\x1b[2Aa done\nb done\n": "a done\nb done\n",
    "a\nb\n\x1b[2F\x1b[Jc\n": "c\n",
    "\x1b]0;title\x07\x1b]8;;http://a\x1b\\link\x1b]8;;\x1b\\": "link",
    "kept\n\x1b[2J\x1b[H\x1b[?25ltoo": "kept\ntoo",
}


@pytest.mark.parametrize("output", SHOWN, ids=range(len(SHOWN)))
def test_what_is_left(output):
    assert render(output) == SHOWN[output]


@given(st.lists(st.sampled_from(list(SHOWN)), max_size=6), st.integers(1, 9))
def test_it_does_not_matter_where_the_output_is_split(parts, size):
    output, screen = "".join(parts), Screen()
    shown = [screen.feed(output[at : at + size]) for at in range(0, len(output), size)]
    assert "".join(shown) + screen.close() == render(output)


@pytest.mark.parametrize("output", ["\x1b[32mline\n" * 50_000, "\x1b[32mx" * 300_000], ids="ab")
def test_nearly_all_of_a_long_output_is_handed_on_as_it_comes(output):
    screen = Screen()
    settled, rest = screen.feed(output), screen.close()
    assert settled + rest == output.replace("\x1b[32m", "") and len(rest) < 70_000


def test_the_cursor_stops_at_the_right_edge():
    assert len(render("x\x1b[999C" * 1000)) <= 2000
