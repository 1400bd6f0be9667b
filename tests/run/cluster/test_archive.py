"""Trees as agents leave them, packed and unpacked."""

import os
import random
import shutil

import pytest

from pytest_vibevideo.run.cluster.archive import MAX_PATH_BYTES, list_tree, pack, unpacking


def transfer(source, copy, without=()):
    """The bytes that it took."""
    with unpacking(copy.parent) as write:
        return sum(map(write, pack(source.parent, list_tree(source, without))))


def contents(root):
    return {
        path.relative_to(root): path.readlink()
        if path.is_symlink()
        else path.is_dir() or (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
        for path in root.rglob("*")
    }


@pytest.fixture
def trees(tmp_path):
    (tmp_path / "tree").mkdir()
    return tmp_path / "tree", tmp_path / "node/tree"


def test_any_tree_arrives(trees, tmp_path):
    source, copy = trees
    (outside := tmp_path / "outside").mkdir()
    rng = random.Random(7)
    for step in range(150):
        folders = [source, *(path for path in sorted(source.rglob("*")) if path.is_dir() and not path.is_symlink())]
        path = rng.choice(folders) / rng.choice(["--help", "a\\n*", "分镜", os.fsdecode(b"\xff\n")])
        shutil.rmtree(path) if path in folders else path.unlink(missing_ok=True)
        match rng.randrange(6):
            case 0 | 1:
                path.mkdir()
            case 2 | 3:
                path.write_bytes(rng.randbytes(step))
                path.chmod(rng.choice([0o644, 0o755]))
            case 4:
                path.symlink_to(outside)
        if step % 5 == 0:
            transfer(source, copy)
            assert contents(copy) == contents(source)
            shutil.rmtree(copy)
    assert not list(outside.iterdir())


def test_holes_and_hard_links_cost_nothing(trees):
    source, copy = trees
    with (source / "sparse").open("wb") as file:
        file.seek(2**36)
        file.write(b"middle")
        file.truncate(2**37)
    (source / "film").write_bytes(os.urandom(3_000_000))
    (source / "twin").hardlink_to(source / "film")

    assert 3_000_000 < transfer(source, copy) < 3_100_000

    assert (copy / "twin").read_bytes() == (source / "film").read_bytes()
    assert (copy / "sparse").stat().st_size == 2**37
    with (copy / "sparse").open("rb") as file:
        assert os.pread(file.fileno(), 7, 2**36) == b"middle\0"


def test_hidden_special_and_unreachably_deep_things_stay_behind(trees):
    source, copy = trees
    (source / ".env").write_text("key")
    os.mkfifo(source / "pipe")
    (source / "/".join(["d" * 200] * 15)).mkdir(parents=True)

    transfer(source, copy, [source / ".env"])

    assert [path.name for path in copy.iterdir()] == ["d" * 200]
    assert len(contents(copy)) == MAX_PATH_BYTES // 201


def test_a_stream_that_is_cut_short_is_an_error(trees):
    source, copy = trees
    (source / "film").write_bytes(os.urandom(3 * 2**20))
    first, *_ = pack(source.parent, list_tree(source))

    with pytest.raises(OSError, match="Unexpected EOF"), unpacking(copy.parent) as write:
        write(first[: 2**20])
