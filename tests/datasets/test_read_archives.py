"""Compressed files and archives."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import zipfile
from pathlib import Path

import pytest
from reading import BANNER, SAMPLES, as_bytes, long_text

MATRIX = BANNER + "2 2 1\n2 1 7\n"
OTHER = "%%MatrixMarket matrix array real general\n2 1\n5\n6\n"
EXPECTED = ((2, 2), {(2, 1): 7})


def zstd(data):
    """One frame of uncompressed blocks (RFC 8878), since Python before 3.14 cannot write zstd."""
    frame = b"\x28\xb5\x2f\xfd\x00\x58"
    for at in range(0, len(data), 1 << 16):
        block = data[at : at + (1 << 16)]
        frame += (len(block) << 3 | (at + len(block) == len(data))).to_bytes(3, "little") + block
    return frame


def tar(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(as_bytes(content))
            archive.addfile(entry, io.BytesIO(as_bytes(content)))
    return packed.getvalue()


def tarball(members):
    return gzip.compress(tar(members), compresslevel=0)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd]


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_undone_even_in_several_streams(read, compress):
    data = MATRIX.encode()
    assert read(compress(data)) == EXPECTED
    assert read(compress(data[:30]) + compress(data[30:])) == EXPECTED
    assert read(compress(tar({"a.mtx": MATRIX}))) == EXPECTED


@pytest.mark.parametrize("compress", [*COMPRESSORS, lambda data: tar({"a.mtx": data})])
def test_file_cut_short_is_refused(read, compress):
    whole = compress(long_text(20_000).encode())
    assert "input: cannot be unpacked" in read.refusal(whole[: len(whole) * 2 // 3])


def test_changed_digit_fails_the_gzip_checksum(read):
    plain = gzip.compress(MATRIX.encode(), compresslevel=0)
    for whole in (plain, tarball({"A/A.mtx": MATRIX, "A/A_b.mtx": OTHER + "\n" * 500_000})):
        assert "damaged gzip data" in read.refusal(whole.replace(b"2 1 7", b"2 1 8"))


@pytest.mark.parametrize("pack", [tarball, zipped])
@pytest.mark.parametrize(
    "members",
    [
        {"A/A.mtx": MATRIX, "A/A_b.mtx": OTHER},
        {"A/A_b.mtx": OTHER, "A/A_Zeros.mtx": OTHER, "A/A.mtx": MATRIX},
        {"A_b/A_b_b.mtx": OTHER, "A_b/A_b.mtx": MATRIX},
        {"a_x.mtx": OTHER, "README": "Hello\n", "empty": "", "pairs.txt": "1 2\n", "a.mtx": MATRIX},
        {"__MACOSX/._a.mtx": b"\0\5\26\7", "a.mtx.gz": gzip.compress(MATRIX.encode())},
        {"größe/größe_b.mtx": OTHER, "größe/größe.mtx": MATRIX},
        {"no extension": MATRIX},
    ],
)
def test_archive_gives_its_matrix_and_no_companion(read, pack, members):
    assert read(pack(members), env={"LC_ALL": "C"}) == EXPECTED


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"a.mtx": MATRIX, "b.mtx": MATRIX}, "more than one matrix"),
        ({"A/A.mtx": MATRIX, "B/B.mtx": MATRIX}, "more than one matrix"),
        ({"README": "Hello\n"}, "no matrix"),
        ({"A/A_b.mtx": OTHER, "A/A.mtx": BANNER + "1 1 1\n2 1 1\n"}, "input(A/A.mtx):3: row 2"),
    ],
)
def test_archive_without_one_good_matrix_is_refused(read, members, message):
    assert message in read.refusal(tarball(members))


def test_list_may_come_through_a_pipe_but_is_never_an_archive(sparsetune, tmp_path):
    assert "27 x 27" in sparsetune("info", "@/dev/stdin", input="gen:stencil7,n=3\n").stdout
    (tmp_path / "a.tgz").write_bytes(tarball({"a.mtx": MATRIX}))
    assert "a.tgz is an archive, not a list" in sparsetune("info", "@a.tgz", code=2).stderr


def test_pipe_can_be_read(read):
    assert read(Path("/dev/stdin"), input=MATRIX) == EXPECTED


def test_folder_gives_matrices_and_damaged_files_but_nothing_else(sparsetune, tmp_path):
    taken = {
        "a.mtx": MATRIX,
        "a_2.mtx": MATRIX,
        "lone_b.mtx": MATRIX,
        "B/B.mtx.gz": gzip.compress(MATRIX.encode()),
        "no-extension": MATRIX,
        "edges.txt": "0 1\n",
        "c.tar.gz": tarball({"c/c.mtx": MATRIX}),
        "d.npz": (SAMPLES / "small.npz").read_bytes(),
        "e.rb": (SAMPLES / "small.rua").read_bytes(),
    }
    damaged = {"empty.mtx": "", "page.mtx.gz": "<html>", "cut.tar.gz": tarball({"x": "x"})[:99]}
    passed_over = {
        "a_b.mtx": OTHER,
        "a_coord.mtx.gz": gzip.compress(OTHER.encode()),
        "a.mtx.sha256": "0123 a.mtx\n",
        "B/B_nodename.txt": "1 2\n",
        "README.md": "# Matrices\n\n80 of them, as %%MatrixMarket files.\n",
        "INDEX.tsv": "name\trows\na\t2\n",
        "ssstats.csv": "2893\n31-Oct-2020\n",
        "table.csv": "1,2,3\n4,5,6\n",
        "expected.json": "{}",
        "script.rb": "puts 1\n",
        "paper.tex": "% draft\n\\begin{document}\n",
        "notes.zip": zipped({"README": "Hello\n"}),
        "nothing": "",
    }
    (tmp_path / "in/B").mkdir(parents=True)
    for name, content in (taken | damaged | passed_over).items():
        (tmp_path / "in" / name).write_bytes(as_bytes(content))
    assert f"names {len(taken | damaged)} matrices" in sparsetune("info", "in", code=2).stderr
    result = sparsetune("bench", "in", "--device", "cpu", "--kernels", "csr", code=2)
    assert sorted(re.findall(r"in/([^:]+):", result.stderr)) == sorted(damaged)
