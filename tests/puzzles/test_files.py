"""Files that are far too large are refused before they are taken apart."""

import tracemalloc

import pytest

SIZE = 1414 * 1415
SLIDE, QUEENS, COVER = "slide solve --file", "queens count --file", "cover count"


@pytest.mark.parametrize(
    ("command", "head", "part", "message"),
    [
        (SLIDE, "", "12 ", "at most 10,000 cells"),
        (SLIDE, "", "12 " * 99 + "\n", "at most 10,000 cells"),
        (SLIDE, "", "12\n", "at most 10,000 cells"),
        (SLIDE, "", "\n", "empty"),
        (SLIDE, "", "# a comment\n", "empty"),
        (QUEENS, "", "# a comment\n", "empty"),
        (QUEENS, "", "12 ", "at most 1,000 rows"),
        (QUEENS, "", ". \n", "at most 14,142 rows"),
        (QUEENS, "", ". ", "squares, but the board has 1 row"),
        (QUEENS, "", "x" * 1414 + "\n", "place or block at most"),
        (QUEENS, "", "Q" * 1414 + "\n", "0,0 and 0,1 attack"),
        (QUEENS, "letting n = 8 letting blocks = [", "[1,1],", "place or block at most"),
        (COVER, "ab\n", "ab ", "line 2: the item 'ab' is repeated"),
        (COVER, "ab\n", "cd\n", "line 2: the item 'cd' is unknown"),
    ],
    ids=lambda text: repr(text[:6]),
)
@pytest.mark.slow
def test_an_oversized_file_takes_little_memory(run, tmp_path, monkeypatch, command, head, part, message):
    monkeypatch.setattr("unmaze.puzzles.queens.reader.MAX_N", 1000)
    monkeypatch.setattr("unmaze.files.MAX_CHARACTERS", 2 * SIZE)
    (file := tmp_path / "large").write_text(head + part * (SIZE // len(part)), newline="")
    run(*command.split(), "missing")  # loads the command
    tracemalloc.start()
    try:
        result = run(*command.split(), file)
        assert tracemalloc.get_traced_memory()[1] < 6 * SIZE
    finally:
        tracemalloc.stop()
    assert result.status == 2 and message in result.err


def test_a_file_past_the_limit_is_not_read(run, tmp_path):
    with (file := tmp_path / "sparse").open("wb") as stream:
        stream.truncate(200_000_001)
    assert "limit of 200,000,000 bytes" in run(*COVER.split(), file).err
