import shutil
from pathlib import Path

import pytest


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A toy paper and a bare book, in a folder with a space and an accent, with its own cache."""
    source = shutil.copytree(Path(__file__).parent / "toy", tmp_path / "mon été")
    monkeypatch.setenv("REPLICATION_CACHE", str(tmp_path / "cache"))
    book = source / "book"
    book.mkdir()
    for name in ("_config.yml", "scoreboard.md"):
        shutil.copy(Path(__file__).parents[2] / "book" / name, book)
    (book / "index.md").write_text("# Toy\n")
    (book / "judging.md").write_text("# Judging\n")
    (book / "manual").mkdir()
    (book / "manual" / "many-cohorts.md").write_text("# Many cohorts\n")
    (book / "contents.toml").write_text(
        '[[part]]\ncaption = "All"\nother_folders = true\n'
        'pages = ["scoreboard", "judging", "manual/many-cohorts"]'
    )
    return source


@pytest.fixture
def edit(toy):
    def replace(name, old, new):
        path = toy / "notebooks" / "coin2020" / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return replace
