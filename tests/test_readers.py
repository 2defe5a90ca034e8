import gzip

import pytest

from limner.data.parallel import read_pairs
from limner.data.sources import read_sources
from limner.errors import InputError
from limner.runtime.streaming import as_they_come

TEXTS = ["A café, at night.", 'A "small" dog']


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.txt", 'A café, at night.\nA "small" dog'),
        ("a.jsonl", '{"source": "A café, at night."}\n\n{"Source": "A \\"small\\" dog"}\n'),
        ("a.csv", 'source,image\n"A café, at night.",a.jpg\n"A ""small"" dog",\n'),
        ("a.CSV", 'My captions;\n\nImage; Source \na.jpg;A café, at night.\n;\nb.jpg;A "small" dog\n'),
        ("a.csv", 'source\nA café, at night.\n"A ""small"" dog"\n'),
        ("a.tsv", 'source\timage\nA café, at night.\ta.jpg\nA "small" dog\n'),
    ],
)
@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_files_as_people_save_them(tmp_path, name, contents, encoding, line_end):
    (tmp_path / name).write_text(contents, encoding, newline=line_end)
    assert [source.text for source in read_sources(tmp_path / name)] == TEXTS


def test_quotation_marks_in_tsv(tmp_path):
    (tmp_path / "a.tsv").write_text('source\tn\n"Stop," he says.\t1\n"two\nlines"\t2\n')
    assert [source.text for source in read_sources(tmp_path / "a.tsv")] == ['"Stop," he says.', "two\nlines"]


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("a.jsonl", '{"source": "a"}\n{"text": "b"}\n{"source": "c"}'),
        ("a.jsonl", '{"source": "a"}\n{oops\n{"source": "c"}'),
        ("a.csv", "n,source\n1,a\n2,b, and more\n3,c"),
    ],
)
def test_a_bad_row_is_reported_in_its_place(tmp_path, name, contents):
    (tmp_path / name).write_text(contents)
    assert [source.text or bool(source.error) for source in read_sources(tmp_path / name)] == ["a", True, "c"]


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"text\na", "no column named source"),
        (b"source\ncaf\xe9 au lait", "UTF-8"),
        (b'source,n\n"a,1\nb,2', "quotation"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, contents, cause):
    (tmp_path / "a.csv").write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        list(read_sources(tmp_path / "a.csv"))


def test_parallel_files(tmp_path):
    (tmp_path / "train.en.gz").write_bytes(gzip.compress("a\u2028b\nlost\nc\n".encode()))
    (tmp_path / "train.de").write_text("x\ty\n@@\nz\n\n")
    assert read_pairs(tmp_path / "train", "en", "de") == [("a b", "x y"), ("c", "z")]
    (tmp_path / "train.de").write_text("x\n")
    with pytest.raises(InputError, match=r"has 3 lines but .* has 1"):
        read_pairs(tmp_path / "train", "en", "de")


def test_streaming_delivers_everything_before_an_error():
    def items():
        yield from range(50)
        raise InputError("late")

    batches = []
    with pytest.raises(InputError, match="late"):
        batches.extend(as_they_come(items(), at_most=8))
    assert [item for batch in batches for item in batch] == list(range(50))
    assert max(map(len, batches)) <= 8
