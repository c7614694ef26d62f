"""Truth and masks in each form that people save: read rightly, or refused with the setting that settles them."""

import base64
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from builders import COUNTS, Red, save
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter
from scipy import ndimage

import bgbench
from bgbench.annotations.inks import Drawing
from bgbench.annotations.pictures import MaskPictures, TruthPictures
from bgbench.annotations.settling import Hints, truth_scheme
from bgbench.annotations.survey import Survey, Usage
from bgbench.frames.numbering import numbered_images
from bgbench.testing import moving_square

DISC = np.hypot(*(np.mgrid[:64, :64] - 32)) <= 15
RIM = ndimage.binary_dilation(DISC, iterations=2) & ~DISC
HALVES = DISC * np.where(np.arange(64) < 32, 1, 2)
VOC = [sum((i >> 3 * j + c & 1) << 7 - j for j in range(8)) for i in range(256) for c in range(3)]
VIDEO, TRUTH = moving_square(30, (24, 36))


def grey(levels, dtype=np.uint8):
    return Image.fromarray(np.asarray(levels).astype(dtype))


def coloured(ids, *colours):
    return Image.fromarray(np.uint8(colours)[np.asarray(ids, int)])


def indexed(ids, palette, **info):
    image = grey(ids).convert("P")
    image.putpalette(palette)
    image.info.update(info)
    return image


def blurred(image):
    return image.filter(ImageFilter.GaussianBlur(0.7))


def folder_of(*images, suffix="png"):
    for number, image in enumerate(images):
        save(f"drawn/{number}.{suffix}", image)
    return numbered_images(Path("drawn"))


NOISE = np.random.default_rng(0).integers(0, 256, (64, 64, 3))
TWO_VALUED = {
    "one bit": (Image.fromarray(DISC), "png"),
    "0 and 1": (grey(DISC), "png"),
    "jpeg": (grey(255 * DISC), "jpg"),
    "red jpeg": (coloured(DISC, (0, 0, 0), (255, 255, 0)), "jpg"),
    "rgba": (grey(255 * DISC).convert("RGBA"), "png"),
    "unused alpha": (coloured(DISC, (0, 0, 0, 0), (255, 255, 255, 0)), "png"),
    "16 bits": (grey(65535 * DISC, np.uint16), "png"),
    "16-bit 0 and 1": (grey(DISC, np.uint16), "tif"),
    "16-bit ids": (grey(HALVES + 1000 * DISC, np.uint16), "png"),
    "floats": (grey(0.9 * DISC, np.float32), "tif"),
    "white in alpha": (coloured(DISC, (255, 255, 255, 0), (255, 255, 255, 255)), "png"),
    "black in alpha": (coloured(DISC, (0, 0, 0, 0), (0, 0, 0, 255)).convert("LA"), "png"),
    "translucent": (coloured(HALVES, (9, 9, 9, 0), (255, 0, 0, 90), (0, 0, 90, 90)), "png"),
    "cut-out": (grey(np.dstack([NOISE, 255 * DISC])), "png"),
    "grey palette": (indexed(DISC, [0, 0, 0, 255, 255, 255]), "png"),
    "palette with white first": (indexed(~DISC, [255, 255, 255, 0, 0, 0]), "gif"),
    "palette with red first": (indexed(~DISC, [200, 0, 0, 0, 0, 0]), "png"),
    "davis": (indexed(np.choose(HALVES, [0, 7, 8]), VOC), "png"),
    "ids on purple": (indexed(HALVES, [68, 1, 84, 33, 145, 140, 253, 231, 37]), "png"),
    "transparent entry": (indexed(DISC, [255, 255, 255, 255, 0, 0], transparency=0), "png"),
    "dark colours": (coloured(HALVES, (0, 0, 0), (220, 20, 60), (0, 0, 20)), "png"),
}


@pytest.mark.parametrize("form", TWO_VALUED)
def test_a_disc_is_a_disc_as_truth_and_as_a_mask(form):
    image, suffix = TWO_VALUED[form]
    images = folder_of(image, suffix=suffix)
    assert np.array_equal(TruthPictures(images, Hints())(images[0]), 255 * DISC)
    assert np.array_equal(MaskPictures(images)(0) > 127, DISC)


@pytest.mark.parametrize(
    "image",
    [
        grey(255 * DISC + 170 * RIM),
        grey(HALVES + 255 * RIM),
        grey(HALVES + 65535 * RIM, np.uint16),
        indexed(HALVES + 255 * RIM, VOC),
        indexed(DISC + 255 * RIM, [0] * 3 + [255] * 3 + [0] * 759 + [128] * 3),
        indexed(7 * DISC + 255 * RIM, VOC).convert("RGB"),
        coloured(HALVES + 3 * RIM, (0, 0, 0), (255, 0, 0), (255, 255, 255), (128, 128, 128)),
        coloured(DISC + 2 * RIM, (0, 0, 0), (0, 255, 0), (128, 128, 128)).quantize(),
    ],
)
def test_void_is_not_scored_even_where_a_frame_shows_nothing_else(image):
    only_rim = image.copy()
    for y, x in np.argwhere(DISC).tolist():
        only_rim.putpixel((x, y), image.getpixel((0, 0)))
    images = folder_of(only_rim, image)
    truth = TruthPictures(images, Hints())
    assert np.array_equal(truth(images[0]), 170 * RIM) and np.array_equal(truth(images[1]), 255 * DISC + 170 * RIM)


@given(
    st.lists(st.integers(1, 49), min_size=1, max_size=5, unique=True), st.booleans(), st.integers(0, 2), st.randoms()
)
def test_any_ids_in_any_places_are_objects(ids, has_void, form, random):
    pictures = np.zeros((4, 12, 60), np.uint8)
    for picture in pictures[1:]:
        for place, value in enumerate(ids):
            top = random.randrange(5)
            picture[top : top + 6, 10 * place : 10 * place + random.randrange(4, 10)] = value
        picture[-1] = 255 * has_void
    forms = pictures, pictures.astype(np.uint16), pictures[..., None].repeat(3, axis=3)
    drawings = list(map(Drawing.of, forms[form]))
    scheme = truth_scheme(Survey.of(map(Usage.of, drawings)), Hints())
    expected = np.where(pictures == 255, 170, 255 * (pictures > 0))
    assert np.array_equal([scheme.read(drawing) for drawing in drawings], expected)


@given(st.lists(st.tuples(*[st.integers(0, 255)] * 3).filter(lambda c: len(set(c)) > 1), min_size=1, max_size=5))
def test_any_class_colours_on_black_are_objects(colours):
    ids = np.pad(np.arange(len(colours) + 1).repeat(6)[None].repeat(6, axis=0), 8)
    drawing = Drawing.of(np.asarray(coloured(ids, (0, 0, 0), *colours)))
    assert np.array_equal(truth_scheme(Survey.of([Usage.of(drawing)]), Hints()).read(drawing), 255 * (ids > 0))


def test_one_odd_file_in_a_long_sequence_is_never_misread():
    images = folder_of(*[grey(255 * DISC)] * 300)
    save(images[2], blurred(grey(255 * DISC)))
    assert np.array_equal(TruthPictures(images, Hints())(images[2]), 255 * (np.asarray(Image.open(images[2])) > 127))
    save(images[2], grey(DISC + 255 * RIM))
    with pytest.raises(bgbench.BgbenchError, match=r"2\.png has levels.*dataset\.labels"):
        TruthPictures(images, Hints())(images[2])


def test_soft_outlines_are_cut_in_the_middle():
    images = folder_of(blurred(grey(255 * DISC)), blurred(coloured(DISC, (0, 0, 0), (255, 255, 255))))
    for path in images.values():
        assert np.array_equal(TruthPictures(images, Hints())(path) > 0, np.asarray(Image.open(images[0])) > 127)


@pytest.mark.parametrize(
    ("images", "suffix", "hints", "expected"),
    [
        ([grey(255 * DISC + 128 * RIM)], "png", Hints(ignored=(0x808080FF,)), 255 * DISC + 170 * RIM),
        ([grey(255 * DISC), grey(DISC)], "png", Hints("nonzero"), 255 * DISC),
        ([grey(1 + DISC)], "png", Hints(background=(0x010101FF,)), 255 * DISC),
        ([grey(np.choose(HALVES, [0, 100, 255]))], "png", Hints("nonzero"), 255 * DISC),
        ([coloured(DISC, (255, 255, 255), (255, 0, 9))], "png", Hints(background=(0xFFFFFFFF,)), 255 * DISC),
        ([coloured(DISC, (0, 0, 0, 255), (0, 0, 0, 0))], "png", Hints("alpha"), 255 * ~DISC),
        ([grey(255 * DISC + 170 * RIM)], "jpg", Hints("binary"), None),
    ],
)
def test_truth_in_doubt_names_the_settings_that_settle_it(images, suffix, hints, expected):
    images = folder_of(*images, suffix=suffix)
    with pytest.raises(bgbench.BgbenchError, match=r"drawn has .*dataset\.labels.*dataset\.ignored"):
        TruthPictures(images, Hints())(images[0])
    if expected is None:
        expected = 255 * (np.asarray(Image.open(images[0])) > 127)
    assert np.array_equal(TruthPictures(images, hints)(images[0]), expected)


@pytest.mark.parametrize(
    ("levels", "found"),
    [
        ([1, 240], [False, True]),
        ([0, 127], [False, False]),
        ([0, 127, 255], [False, False, True]),
        ([0, 1], [False, True]),
    ],
)
def test_masks_have_one_reading_for_all_frames(levels, found):
    masks = MaskPictures(folder_of(*(grey(np.where(DISC, level, levels[0])) for level in levels)))
    assert [bool((masks(number) > 127).any()) for number in range(len(levels))] == found


@pytest.mark.parametrize("count", [2, 200])
def test_masks_of_0_and_1_among_masks_of_0_and_255_are_refused(count):
    masks = MaskPictures(folder_of(*(grey(DISC * (1 if number == 1 else 255)) for number in range(count))))
    with pytest.raises(bgbench.BgbenchError, match=r"0 and 1.*Set labels"):
        masks(1)


def scored(**settings):
    return bgbench.evaluate(Red, {"root": "data", **settings}).iloc[0][COUNTS].tolist()


@pytest.fixture
def boxes():
    """Frames on disk, and for three of them the square's left, top, right and bottom, ends included."""
    for number, frame in enumerate(VIDEO):
        save(f"data/images/f{number}.png", frame)
    return {n: [int(end(axis)) for end in (min, max) for axis in np.nonzero(TRUTH[n].T)] for n in (12, 20, 27)}


PERFECT = [3 * 64, 0, 0, 3 * (24 * 36 - 64)]


@pytest.mark.parametrize("folder", ["images", "labels"])
def test_labelme(folder, boxes):
    patch = io.BytesIO()
    Image.fromarray(np.ones((8, 8), np.uint8)).save(patch, "PNG")
    Path("data", folder).mkdir(exist_ok=True)
    for (number, (x, y, right, bottom)), kind in zip(boxes.items(), ["polygon", "rectangle", "mask"], strict=True):
        points = {"polygon": [[x, y], [right, y], [right, bottom], [x, bottom]], "rectangle": [[right, bottom], [x, y]]}
        shapes = [
            {"label": "cast", "shape_type": "rectangle", "points": [[0, 23], [9, 23]]},
            {"label": "__ignore__", "shape_type": "rectangle", "points": [[0, 0], [35, 0]]},
            {"label": "box", "shape_type": kind, "points": points.get(kind, [[x + 0.7, y], [right, bottom]])}
            | {"mask": base64.b64encode(patch.getvalue()).decode()},
        ]
        document = {"shapes": shapes, "imagePath": f"f{number}.png", "imageHeight": 24, "imageWidth": 36}
        Path(f"data/{folder}/f{number}.json").write_text(json.dumps(document), "utf-8-sig")
    assert scored() == [192, 0, 30, PERFECT[3] - 3 * 46]
    assert scored(background="cast") == [192, 0, 0, PERFECT[3] - 3 * 36]
    with pytest.raises(bgbench.BgbenchError, match="Did you mean cast"):
        scored(ignored=["cats"])
    Path(f"data/{folder}/f20.json").write_text('{"shapes": [')
    with pytest.raises(bgbench.BgbenchError, match=r"f20\.json as labelme"):
        scored()


def test_coco_polygons_runs_and_packed_runs(boxes):
    from pycocotools import mask

    x, y, right, bottom = np.add(boxes[12], [0, 0, 1, 1]).tolist()
    edges = np.flatnonzero(np.diff(TRUTH[20].T.ravel(), prepend=False, append=True))
    packed = mask.encode(np.asfortranarray(TRUTH[27], np.uint8))["counts"].decode()
    shapes = {
        12: [[x, y, right, y, right, bottom, x, bottom]],
        20: {"size": [24, 36], "counts": np.diff(edges, prepend=0).tolist()},
        27: {"size": [24, 36], "counts": packed},
    }
    document = {
        "images": [{"id": -n, "file_name": f"images\\f{n}.png", "height": 24, "width": 36} for n in (3, *shapes)],
        "annotations": [{"image_id": -n, "category_id": 1, "segmentation": shape} for n, shape in shapes.items()],
        "categories": [{"id": 1, "name": "box"}],
    }
    Path("data/annotations").mkdir()
    Path("data/annotations/instances.json").write_text(json.dumps(document))
    assert scored() == scored(truth="data/annotations/instances.json") == [192, 0, 0, PERFECT[3] + 24 * 36]
    del document["annotations"][0]["segmentation"]
    Path("data/annotations/instances.json").write_text(json.dumps(document))
    with pytest.raises(bgbench.BgbenchError, match="without an outline"):
        scored()


@pytest.mark.parametrize("zipped", [False, True])
def test_cvat_with_a_background_that_is_not_black(zipped, boxes):
    for number in boxes:
        save(f"export/SegmentationClass/f{number}.png", coloured(TRUTH[number], (9, 99, 9), (0, 0, 0)))
        save(f"export/SegmentationObject/f{number}.png", coloured(TRUTH[number], (0, 0, 0), (128, 0, 0)))
    Path("export/labelmap.txt").write_text("# label:color_rgb:parts:actions\r\nbackground:9,99,9::\r\nbox:0,0,0::\r\n")
    shutil.make_archive("data/task", "zip", "export") if zipped else shutil.copytree(
        "export", "data", dirs_exist_ok=True
    )
    assert scored() == scored(truth="export") == PERFECT
