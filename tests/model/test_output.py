import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from firstbell._model import output
from firstbell._model.text import escape, one_line


def shown(data, verdict, size):
    limit = output.Limit("limit", size, "characters")
    saved = output.Cut(limit, "saved", head=size, only="valid")
    excerpt = output.Cut(limit, "cut", head=size // 2, tail=size - size // 2, only="failure")
    rules = output.OutputRules((saved, excerpt))
    sample = output.Sample(data[: rules.wanted], data[-rules.wanted :], len(data))
    return output.judge(rules, output.Produced(sample, failed=verdict == "failure"), "FILE")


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


@pytest.mark.parametrize(
    ("kept", "text"), [({"head": 20}, "abc{}"), ({"tail": 20}, "{}xyz"), ({}, "{}")]
)
def test_a_loss_is_named_before_a_save_and_takes_its_end_of_the_preview(kept, text):
    saved = output.Cut(output.Limit("save", 6, "bytes"), "saved", head=3, tail=3)
    lost = output.Cut(output.Limit("loss", 20, "bytes"), "cut", **kept)
    produced = output.Produced(output.Sample.of(b"abc" + b"." * 20 + b"xyz"))
    result = output.judge(output.OutputRules((saved, lost)), produced, "FILE")
    assert (result.form, result.limit) == ("cut", "loss")
    assert re.sub(r"\n\[loss: .*\]\n", "{}", result.text) == text


def test_a_line_is_shortened_only_if_it_does_not_fit():
    assert [one_line(text, 6) for text in ("abcdef", "abcdefg")] == ["abcdef", "abc..."]


def test_control_and_bidi_characters_become_text():
    assert escape("a\x1b[2J\u202e\x9b\r\n\tb\ud800") == "a\\x1b[2J\\u202e\\x9b\n\tb\\ud800"
