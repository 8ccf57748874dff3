"""What staging and Sphinx do to a page."""

import re
import shutil
from pathlib import Path

import pytest

from replication.publishing.build import build
from replication.runtime import Settings

pytestmark = pytest.mark.book


def test_neighbouring_claims_share_a_table_and_terms_link_to_the_glossary(toy, edit, tmp_path):
    shutil.copy(Path(__file__).parents[2] / "book" / "glossary.md", toy / "book" / "judging.md")
    prose = "30 MB hold 5 Mb. Alleles, alleles. Type plink for PLINK."
    edit("02_count.py", "# # Counting", f"# # Counting\n#\n# {prose}")
    page = toy / "notebooks" / "coin2020" / "02_count.py"
    heads = 'paper.compare("heads", paper.steps.toss(paper.settings).mean())\n'
    page.write_text(page.read_text() + heads + 'print("apart")\n' + heads)
    build(tmp_path / "out", Settings(), source=toy)

    html = (tmp_path / "out" / "html" / "coin2020" / "02_count.html").read_text("utf-8")
    tables = re.findall(r'<table class="claims">.*?</table>', html, re.DOTALL)
    assert [table.count('class="verdict') for table in tables] == [2, 1]
    assert re.findall(r'<a class="gloss[^>]*>(\w+)</a>', html) == ["Mb", "Alleles", "PLINK"]
