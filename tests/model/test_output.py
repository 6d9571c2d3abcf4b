import re

from hypothesis import given
from hypothesis import strategies as st

from firstbell._model import output
from firstbell._model.text import escape


def shown(data, verdict, size):
    limit = output.Limit("limit", size, "characters")
    limits = output.BashLimits(limit, limit, limit, size, byte_window=False)
    sample = output.Sample(data[: limits.wanted], data[-limits.wanted :], len(data))
    return output.show_bash(limits, sample, verdict, 1, "FILE")


@given(st.text("aé漢😀\n", max_size=300), st.integers(1, 60))
def test_an_excerpt_is_the_real_head_the_real_end_and_the_true_gap(text, size):
    result = shown(text.encode(), "failure", size)
    if len(text) <= size:
        assert (result.form, result.text) == ("inline", text)
        return
    head, gap, tail = re.split(r"\n\[limit: (\d+) bytes left out.*FILE\]\n", result.text)
    assert text.startswith(head) and text.endswith(tail) and len(head + tail) == size
    assert len(head.encode()) + int(gap) + len(tail.encode()) == len(text.encode())


@given(st.binary(max_size=300), st.integers(1, 60), st.sampled_from(["valid", "failure"]))
def test_any_bytes_are_inline_exactly_when_they_fit(data, size, verdict):
    text, result = data.decode(errors="replace"), shown(data, verdict, size)
    assert (result.form == "inline") == (len(text) <= size)
    assert result.text == text if result.form == "inline" else "FILE" in result.text


def test_control_and_bidi_characters_become_text():
    assert escape("a\x1b[2J\u202e\x9b\r\n\tb\ud800") == "a\\x1b[2J\\u202e\\x9b\n\tb\\ud800"
