"""The assignment of source documents to splits."""

from holotext_mm.data.pages.sources import read_corpus
from tests.support.page_sources import PARAGRAPHS, page_source_root  # noqa: F401


def test_read_corpus_assigns_each_document_to_exactly_one_split(page_source_root):  # noqa: F811
    train, val, test = (
        read_corpus(page_source_root, split).paragraphs_by_script["LATIN"]
        for split in ("train", "val", "test")
    )
    assert train and val and test
    assert sorted(train + val + test) == sorted(PARAGRAPHS)
