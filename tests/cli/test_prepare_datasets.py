"""`holotext prepare` on small archives with the layout of the official ones."""

import io
import json
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.io import savemat

from holotext_mm.cli import main
from tests.support.archives import (
    ICDAR2015_LABEL_LINE,
    JPEG_BYTES,
    build_keyed_quad,
    build_zip_bytes,
    mock_download_server,  # noqa: F401
    write_zip,
)

pytestmark = pytest.mark.slow  # `holotext prepare` imports MMOCR and torch.

WORD_POLYGON = [10, 20, 50, 20, 50, 30, 10, 30]
WORD_CSV = ",".join(map(str, WORD_POLYGON))
CHAR_POLYGONS = [[10, 20, 25, 20, 25, 30, 10, 30], [25, 20, 50, 20, 50, 30, 25, 30]]
BASE_INSTANCE = dict(polygon=WORD_POLYGON, bbox=[10, 20, 50, 30], bbox_label=0, ignore=False)


def prepare_dataset(name, *sources, unit="word"):
    """Run `holotext prepare`, and return the instances of the first image of each split."""
    assert main(["prepare", name, *sources]) == 0
    root, instances = Path("data", name), {}
    for path in root.glob("*.json"):
        split, data = path.stem.removeprefix("textdet_"), json.loads(path.read_bytes())
        assert data["metainfo"]["unit"] == unit
        for record in data["data_list"]:
            assert record["img_path"].startswith(f"textdet_imgs/{split}/")
            assert (root / record["img_path"]).read_bytes() == JPEG_BYTES
            assert (record["width"], record["height"]) == (64, 48)
        instances[split] = data["data_list"][0]["instances"]
    assert [path.name for path in root.iterdir() if path.is_dir()] == ["textdet_imgs"]
    return instances


def test_prepare_icdar2015_output_loads_in_mmocr():
    instances = prepare_dataset(
        "icdar2015",
        write_zip("ch4_training_images.zip", {"img_1.jpg": JPEG_BYTES}),
        write_zip(
            "ch4_training_localization_transcription_gt.zip", {"gt_img_1.txt": ICDAR2015_LABEL_LINE}
        ),
        write_zip("ch4_test_images.zip", {"img_1.jpg": JPEG_BYTES, "__MACOSX/._img_1.jpg": ""}),
        write_zip(
            "Challenge4_Test_Task1_GT.zip",
            {"gt_img_1.txt": ICDAR2015_LABEL_LINE.replace("Hi", "###")},
        ),
    )
    assert instances == dict(
        train=[dict(BASE_INSTANCE, text="Hi")], test=[dict(BASE_INSTANCE, text="###", ignore=True)]
    )
    from mmocr.datasets import OCRDataset

    dataset = OCRDataset(data_root="data/icdar2015", ann_file="textdet_train.json")
    assert Path(dataset[0]["img_path"]).is_file() and dataset.metainfo["unit"] == "word"


def test_prepare_icdar2013_cuts_words_midway_between_character_boxes():
    words = '10 20 50 30 "Hi"\n10 35 50 45 "no"\n52 0 62 30 "up"\n'
    characters = (
        '9 9 9 15 40 10 35 25 45 "n"\r\n#9 9 9 30 40 25 35 50 45 " "\r\n\r\n'
        '0 0 0 15 25 11 20 22 29 "H"\r\n0 0 0 30 25 28 23 48 30 "i"\r\n\r\n'
        '0 0 0 56 7 52 0 61 14 "u"\r\n0 0 0 57 23 53 16 62 30 "p"\r\n'
    )
    instances = prepare_dataset(
        "icdar2013",
        write_zip("Challenge2_Training_Task12_Images.zip", {"100.jpg": JPEG_BYTES}),
        write_zip("Challenge2_Training_Task1_GT.zip", {"gt_100.txt": words}),
        write_zip("Challenge2_Training_Task2_GT.zip", {"100_GT.txt": characters, "100_GT.bmp": ""}),
    )
    assert list(instances) == ["train"]
    assert instances["train"][0] == dict(BASE_INSTANCE, text="Hi", char_polygons=CHAR_POLYGONS)
    # The second word lacks a box, and the characters of the third are stacked.
    assert ["char_polygons" in word for word in instances["train"]] == [True, False, False]


def test_prepare_icdar2003_caches_downloads(mock_responses):
    xml = """<tagset><image><imageName>a_05.08.2002/1.JPG</imageName><taggedRectangles>
    <taggedRectangle x="10.0" y="20.0" width="40.0" height="10.0" offset="0.0" rotation="0.0">
    <tag>{}</tag><segmentation><xOff>15.0</xOff></segmentation>
    </taggedRectangle></taggedRectangles></image></tagset>"""
    for split, text in dict(Train="Hi", Test="Ho").items():
        files = {
            "segmentation.xml": xml.format(text),
            "a_05.08.2002/1.JPG": JPEG_BYTES,
            "b/1.JPG": "",
        }
        write_zip("scene.zip", {f"SceneTrial{split}/{name}": data for name, data in files.items()})
        mock_responses[f"Trial{split}/scene.zip"] = Path("scene.zip").read_bytes()
    word = dict(BASE_INSTANCE, char_polygons=CHAR_POLYGONS)
    assert prepare_dataset("icdar2003") == dict(
        train=[dict(word, text="Hi")], test=[dict(word, text="Ho")]
    )
    mock_responses.clear()
    assert main(["prepare", "icdar2003", "--out", "from-cache"]) == 0


def test_prepare_td500_does_not_modify_source_directory():
    for split, line in dict(train="0 0 10 20 40 10 0", test="0 1 25 5 10 40 1.570796").items():
        Path("latest", split).mkdir(parents=True)
        Path("latest", split, "IMG_1.JPG").write_bytes(JPEG_BYTES)
        Path("latest", split, "IMG_1.gt").write_text(line)
    rotated = dict(BASE_INSTANCE, polygon=WORD_POLYGON[2:] + WORD_POLYGON[:2], ignore=True)
    assert prepare_dataset("msra_td500", "latest", unit="line") == dict(
        train=[BASE_INSTANCE], test=[rotated]
    )
    assert len(list(Path("latest").glob("*/*"))) == 4


def test_prepare_totaltext_combines_tar_and_zip_sources():
    Path("img1.jpg").write_bytes(JPEG_BYTES)
    with tarfile.open("totaltext.tar.gz", "w:gz") as tar:
        tar.add("img1.jpg", "Images/Test/img1.jpg")
    line = "x: [[10 50 50 10]], y: [[20 20 30 30]], ornt: [u'h'], transcriptions: [u'Hi']"
    labels = write_zip("txt_format.zip", {"Test/poly_gt_img1.txt": line})
    assert prepare_dataset("totaltext", "totaltext.tar.gz", labels) == dict(
        test=[dict(BASE_INSTANCE, text="Hi")]
    )


def test_prepare_synthtext_keeps_character_quads():
    def wrap_in_cell_array(value):
        array = np.empty((1, 1), object)
        array[0, 0] = value
        return array

    word, characters = np.reshape(WORD_POLYGON, (4, 2)).T, np.reshape(CHAR_POLYGONS, (2, 4, 2)).T
    mat = dict(imnames="8/train_1.jpg", wordBB=word, charBB=characters, txt=np.array([" Hi\n"]))
    savemat(file := io.BytesIO(), {key: wrap_in_cell_array(value) for key, value in mat.items()})
    files = {"SynthText/gt.mat": file.getvalue(), "SynthText/8/train_1.jpg": JPEG_BYTES}
    instances = prepare_dataset("synthtext", write_zip("SynthText.zip", files))
    assert instances == dict(train=[dict(BASE_INSTANCE, text="Hi", char_polygons=CHAR_POLYGONS)])


def test_prepare_cocotext_uses_validation_images_as_test_split():
    legible = {"legibility": "legible", "class": "machine printed", "language": "english"}
    illegible = {"legibility": "illegible", "class": "handwritten", "language": "na"}
    data = dict(
        imgs={
            index: dict(id=index, set=subset, file_name=f"{index}.jpg")
            for index, subset in enumerate(["train", "val"])
        },
        anns={
            7: dict(legible, image_id=0, mask=WORD_POLYGON, bbox=[9, 18, 43, 14], utf8_string="Hi"),
            8: dict(illegible, image_id=1, bbox=[10, 20, 40, 10]),
        },
    )
    instances = prepare_dataset(
        "cocotext",
        write_zip("cocotext.v2.zip", {"cocotext.v2.json": json.dumps(data)}),
        write_zip("train2014.zip", {f"train2014/{index}.jpg": JPEG_BYTES for index in range(3)}),
    )
    assert instances == dict(
        train=[dict(BASE_INSTANCE, bbox=[9, 18, 52, 32], text="Hi", **legible)],
        test=[dict(BASE_INSTANCE, ignore=True, **illegible)],
    )


def test_prepare_borndigital_downloads_both_splits(mock_responses):
    for split in ("Training", "Test"):
        for name, files in {
            "Task12_Images": {"img_1.png": JPEG_BYTES},
            "Task1_GT": {"gt_img_1.txt": '10, 20, 50, 30, "Hi,"'},
        }.items():
            mock_responses[f"Challenge1_{split}_{name}.zip"] = build_zip_bytes(files)
    word = [dict(BASE_INSTANCE, text="Hi,")]
    assert prepare_dataset("borndigital") == dict(train=word, test=word)


def test_prepare_sroie_skips_duplicates_and_labels_without_image():
    quad = b"10,20,50,20,50,30,10,30,"
    train = {
        "X1.jpg": JPEG_BYTES,
        "X1.txt": quad + b"TAMAN,",
        "X1(1).jpg": JPEG_BYTES,
        "X1(1).txt": "?",
    }
    instances = prepare_dataset(
        "sroie",
        write_zip("0325updated.task1train(626p).zip", train),
        write_zip("task1&2_test(361p).zip", {"fulltext_test(361p)/X2.jpg": JPEG_BYTES}),
        write_zip("text.zip", {"X2.txt": quad + b"***\n" + quad + b"A\xac", "X3.txt": quad}),
        unit="line",
    )
    test = [dict(BASE_INSTANCE, text="***", ignore=True), dict(BASE_INSTANCE, text="A\ufffd")]
    assert instances == dict(train=[dict(BASE_INSTANCE, text="TAMAN,")], test=test)


def test_prepare_mtwi_matches_images_with_double_suffix():
    line = "10.0,20.0,10.0,30.0,50.0,30.0,50.0,20.0,红色"
    files = {"image_train/T1.x_!!0.jpg.jpg": JPEG_BYTES, "txt_train/T1.x_!!0.jpg.txt": line}
    instances = prepare_dataset("mtwi", write_zip("mtwi_train.zip", files), unit="line")
    assert instances == dict(train=[dict(BASE_INSTANCE, text="红色")])


def test_prepare_hindi_signs_drops_transcripts():
    line = "10,50,50,10,20,20,30,30,##::ENGLISH"
    files = {"Data/Image/1.jpg": JPEG_BYTES, "Data/Annotation/1.txt": line, "requirements.txt": "a"}
    assert prepare_dataset("hindi_signs", write_zip("a.zip", files)) == dict(train=[BASE_INSTANCE])


@pytest.mark.parametrize("name", ["tapuscorpus", "poilus"])
def test_prepare_htr_united_strips_transcript_markup(name, mock_responses):
    line = '<TextLine HPOS="10" VPOS="20" WIDTH="40" HEIGHT="10"><String CONTENT="{}"/></TextLine>'
    lines = line.format("_Le 1^er") + line.format("~~~ mai")
    files = {
        "1.jpg": JPEG_BYTES,
        "1.xml": f"<alto><Page>{lines}</Page></alto>",
        "METS.xml": "<mets/>",
    }
    write_zip("a.zip", {f"{name}-main/data/a/{file}": data for file, data in files.items()})
    mock_responses["HEAD.zip"] = Path("a.zip").read_bytes()
    assert prepare_dataset(name, unit="line") == dict(
        train=[dict(BASE_INSTANCE, text="Le 1er"), BASE_INSTANCE]
    )


def test_prepare_mlt17_drops_script_column_and_selects_korean_images():
    scripts_by_image = dict(img_1=["Latin"], img_2=["Korean", "Latin"], img_3=["Korean", "Chinese"])
    images = {f"{name}.jpg": JPEG_BYTES for name in scripts_by_image}
    labels = {
        f"gt_{name}.txt": "\n".join(f"{WORD_CSV},{script},{name}," for script in scripts)
        for name, scripts in scripts_by_image.items()
    }
    source = write_zip("ch8_training.zip", images | labels)
    assert prepare_dataset("mlt17", source) == dict(train=[dict(BASE_INSTANCE, text="img_1,")])
    korean_words = [dict(BASE_INSTANCE, text="img_2,")] * 2
    assert prepare_dataset("mlt17_korean", source) == dict(train=korean_words)
    assert [path.name for path in Path("data/mlt17_korean").rglob("*.jpg")] == ["img_2.jpg"]


def test_prepare_vintext_merges_splits_and_skips_excluded_images():
    files = {f"labels/gt_{number}.txt": f"{WORD_CSV},SỞ" for number in (7, 35, 1201)}
    image_names = "train_images/im0007.jpg", "train_images/im0035.jpg", "test_image/im1201.jpg"
    source = write_zip("vintext.zip", files | dict.fromkeys(image_names, JPEG_BYTES))
    assert prepare_dataset("vintext", source) == dict(train=[dict(BASE_INSTANCE, text="SỞ")])
    assert {path.stem for path in Path("data/vintext").rglob("*.jpg")} == {"im0007", "im1201"}


def test_prepare_bkai_reads_only_training_images():
    files = {
        "training_img/img_1.jpg": JPEG_BYTES,
        "training_gt/gt_img_1.txt": ICDAR2015_LABEL_LINE,
        "public_test_img/img_1.jpg": "",
    }
    instances = prepare_dataset("bkai", write_zip("bkai.zip", files))
    assert instances == dict(train=[dict(BASE_INSTANCE, text="Hi")])


def test_prepare_ctw1500_reads_the_formats_of_both_releases():
    xs = [10, 15, 20, 30, 40, 45, 50]
    points = np.array([(x, 20) for x in xs] + [(x, 30) for x in reversed(xs)])
    coordinates, offsets = (",".join(map(str, xy.ravel())) for xy in (points, points - [10, 20]))
    box = f"<box><label>a, b</label><segs>{coordinates}</segs></box>"
    files = {
        "train_images/0001.jpg": JPEG_BYTES,
        "ctw1500_train_labels/0001.xml": f"<Annotations><image>{box}</image></Annotations>",
        "test_images/1001.jpg": JPEG_BYTES,
        "test_labels/0001001.txt": f"{coordinates},#######\n10,20,50,30,{offsets}",
    }
    line = dict(BASE_INSTANCE, polygon=points.ravel().tolist())
    assert prepare_dataset("ctw1500", write_zip("ctw.zip", files), unit="line") == dict(
        train=[dict(line, text="a, b")], test=[dict(line, text="###", ignore=True), line]
    )


def test_prepare_chartinfo_ignores_wrapped_blocks_and_skips_charts_without_text_labels():
    quad, tall_quad = map(build_keyed_quad, (WORD_POLYGON, [10, 0, 50, 0, 50, 20, 10, 20]))
    blocks = [(quad, "1"), (quad, "a b"), (quad, "a\nb"), (tall_quad, "a b"), (tall_quad, "Title")]
    output = dict(text_blocks=[dict(polygon=polygon, text=text) for polygon, text in blocks])
    files = {
        "annotations_JSON/pie/PMC1.json": json.dumps(dict(task2=None)),
        "annotations_JSON/line/PMC2.json": json.dumps(dict(task2=dict(output=output))),
        "images/pie/PMC1.jpg": JPEG_BYTES,
        "images/line/PMC2.jpg": JPEG_BYTES,
    }
    instances = prepare_dataset("chartinfo", write_zip("charts.zip", files), unit="line")["train"]
    assert instances[0] == dict(BASE_INSTANCE, text="1")
    assert [instance["ignore"] for instance in instances] == [False, False, True, True, False]


def test_prepare_gnhk_transposes_and_downscales_image_with_labels():
    image, exif = Image.new("L", (512, 2048)), Image.Exif()
    image.paste(255, (160, 1248, 240, 1648))  # After EXIF transpose: x 400 to 800, y 160 to 240.
    exif[ExifTags.Base.Orientation] = 6
    image.save(file := io.BytesIO(), "JPEG", exif=exif)
    polygon = build_keyed_quad([400, 160, 800, 160, 800, 240, 400, 240])
    files = {
        "train/eng_EU_001.jpg": file.getvalue(),
        "train/eng_EU_001.json": json.dumps([dict(text="Hi", polygon=polygon, line_idx=0)]),
    }
    assert main(["prepare", "gnhk", write_zip("train_data.zip", files)]) == 0
    (record,) = json.loads(Path("data/gnhk/textdet_train.json").read_bytes())["data_list"]
    with Image.open(Path("data/gnhk", record["img_path"])) as output:
        assert output.size == (record["width"], record["height"]) == (1024, 256)
        assert ExifTags.Base.Orientation not in output.getexif()
        white_box = output.convert("L").point(lambda level: level > 127).getbbox()
    (instance,) = record["instances"]
    assert instance["bbox"] == list(white_box) == [200, 80, 400, 120]
    assert np.allclose(record["lines"], [instance["polygon"]])
