"""The checksummed files in the cache folder."""

import pytest

from unmaze import cache

DATA = bytes(range(100))


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "PIECE_BYTES", 30)
    cache.store(file := tmp_path / "new" / "file", DATA)
    assert cache.load(file) == DATA
    return file


def test_a_file_that_is_changed_cut_short_or_extended_counts_as_missing(file):
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + b"\xff" + whole[at + 1 :], whole + whole[: at + 1]:
            file.write_bytes(damaged)
            assert cache.load(file) is None or damaged == whole


def test_a_renamed_file_counts_as_missing(file):
    assert cache.load(file.rename(file.with_name("other"))) is None is cache.load(file)


@pytest.mark.parametrize("size", [len(DATA) - 1, len(DATA) + 1, len(DATA) + 4])
def test_data_of_another_size_than_expected_is_refused(file, size):
    with pytest.raises(OSError, match="damaged"):
        [*cache.read_into(file, memoryview(bytearray(size)))]


def test_a_folder_that_cannot_be_written_is_no_error(file):
    cache.store(file / "below a file", DATA)
    assert cache.load(file / "below a file") is None
