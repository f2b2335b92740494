"""The readers of ALTO and PAGE XML."""

import pytest

from holotext_mm.errors import InputError
from tests.support.label_formats import (
    QUAD,
    list_labels,
    parse_samples,
)

ALTO = """<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#">
<Description><sourceImageInformation><fileName>b.jpg</fileName></sourceImageInformation>
</Description><Layout><Page WIDTH="96" HEIGHT="48.0"><TextBlock><TextLine>
<Shape><Polygon POINTS="10 20 90 20 90 30 10 30"/></Shape>
<String CONTENT="l&apos;eau" HPOS="10" VPOS="20" WIDTH="40" HEIGHT="10"/><SP/>
<String CONTENT="de" HPOS="10" VPOS="20" WIDTH="40" HEIGHT="10"/></TextLine></TextBlock>
<TextBlock HPOS="10" VPOS="20" WIDTH="40" HEIGHT="10"/><TextBlock/></Page></Layout></alto>"""
PAGE = """<PcGts xmlns="http://schema.primaresearch.org/PAGE/gts/pagecontent/2019-07-15">
<Page imageFilename="b.jpg" imageWidth="96" imageHeight="48"><TextRegion><TextLine>
<Coords points="10,20 90,20 90,30 10,30"/>
<Word><Coords points="{0}"/><TextEquiv><Unicode>l'eau</Unicode></TextEquiv></Word>
<Word><Coords points="{0}"/><TextEquiv><Unicode>de</Unicode></TextEquiv></Word>
<TextEquiv><Unicode>l'eau de</Unicode></TextEquiv></TextLine></TextRegion>
<TextRegion><Coords points="{0}"/></TextRegion><TextRegion/></Page></PcGts>""".format(
    "10,20 50,20 50,30 10,30"
)


@pytest.mark.parametrize(
    ("label_format", "contents"), [("alto", ALTO), ("page", PAGE)], ids=["alto", "page"]
)
def test_xml_reader_parses_lines_words_and_ignored_regions(label_format, contents):
    (sample,) = parse_samples(label_format, contents)
    assert (sample.image_name, sample.size) == ("b.jpg", (96, 48))
    ignored_region = (QUAD, None, True)
    assert list_labels(sample) == [
        ([[10, 20], [90, 20], [90, 30], [10, 30]], "l'eau de", False),
        ignored_region,
    ]
    (sample,) = parse_samples(label_format, contents, unit="word")
    assert list_labels(sample) == [(QUAD, "l'eau", False), (QUAD, "de", False), ignored_region]


def test_alto_reader_rejects_word_unit_without_word_boxes():
    with pytest.raises(InputError, match="line 1: the line has no per-word boxes"):
        parse_samples("alto", ALTO.replace('"de"', '"de vie"'), unit="word")
