# The training data of the bundled models. docs/model.md explains how to create each dataset.

# On smaller crops, the receptive field of the coarse feature levels always includes padding,
# which lowers their accuracy in the middle of a page.
crop_size = 384
load = dict(type="LoadTrainingImage", cache_dir="work_dirs/decoded")
labels = dict(type="LoadTextLabels", with_lines=True)
finish = [dict(type="CoreTargets"), dict(type="PackTextTargets")]
# Photometric augmentation. The color jitter is weak, because ReplayPreprocessor adds more.
look = dict(
    type="RandomLook", strength=0.3, invert_prob=0, blur_prob=0.2, haze_prob=0.15, jpeg_prob=0.25
)
page_photometric = dict(look, blur_prob=0.1)
scan_degradation = dict(type="RandomScan", prob=0.42)

square = dict(type="RandomTextCrop", size=crop_size)
crop = dict(square, on_text_prob=0.8, on_errors=0.45, scale_jitter=0.35, aspect_jitter=0.15)
photo_crop = dict(
    crop, text_height=22, rotation_prob=0.15, rot90_prob=0.08, max_tilt=15, shear=0.08
)
page_crop = dict(
    crop, on_text_prob=0.85, rotation_prob=0.05, rot90_prob=0.2, max_tilt=9, shear=0.04
)
rendered_crop = dict(square, on_text_prob=0, rotation_prob=0, rot90_prob=0.15, aspect_jitter=0.1)

# The steps between `load` and `finish`, for each type of image. Some datasets have boxes that
# are tight around the glyphs, so their labels get a margin.
steps = dict(
    photos=[labels, photo_crop, look],
    signs=[dict(labels, margin=0.06), photo_crop, look],
    graphics=[dict(labels, margin=0.07), dict(page_crop, text_height=18), look],
    scans=[dict(labels, margin=0.13), dict(page_crop, text_height=16), look],
    # Handwriting keeps its size. If it is scaled to the height of print, large writing is missed.
    manuscripts=[dict(labels, margin=0.13), page_crop, look],
    notes=[labels, page_crop, look],
    pages=[labels, dict(page_crop, no_resample_prob=0.35), scan_degradation, page_photometric],
)

# Each entry is a dataset, its type of image and its repeat count. Of a tuple, the first dataset
# that exists is read. `holotext label_chars` and `holotext label_words` create the datasets that
# end in _chars and _words.
standard_repeat_counts = dict(
    icdar2015=(("icdar2015_chars", "icdar2015"), "photos", 5),
    totaltext=(("totaltext_chars", "totaltext"), "photos", 4),
    msra_td500=("msra_td500_words", "photos", 9),
    mtwi=("mtwi_words", "photos", 4),
    hindi_signs=("hindi_signs", "photos", 2),
    icdar2013=(("icdar2013", "icdar2003"), "signs", 8),
    borndigital=("borndigital", "graphics", 2),
    sroie=("sroie_words", "scans", 8),
    tapuscorpus=("tapuscorpus_words", "scans", 14),
    poilus=("poilus_words", "manuscripts", 16),
    pages_web=("pages_web", "pages", 4),
    pages_pdf=("pages_pdf", "pages", 6),
    pages_charts=("pages_charts", "pages", 2),
)
extra_repeat_counts = dict(
    mlt17=("mlt17", "photos", 3),
    mlt17_korean=("mlt17_korean", "photos", 2),
    vintext=("vintext", "photos", 2),
    bkai=("bkai", "photos", 1),
    ctw1500=("ctw1500", "photos", 2),
    gnhk=("gnhk", "notes", 5),
    chartinfo=("chartinfo", "graphics", 1),
)
training_split = dict(type="TextDataset", split="train", preload=2)
real_datasets = {
    key: dict(
        type="RepeatDataset",
        times=times,
        dataset=dict(training_split, sets=[names], pipeline=[load, *steps[image_type], *finish]),
    )
    for key, (names, image_type, times) in (standard_repeat_counts | extra_repeat_counts).items()
}

# The first pass downscales a large page. Illegible text must still show in the region map there,
# or it gets no higher-resolution pass.
downscaled_crop = dict(page_crop, longest_side=290, scale_jitter=0.22, max_tilt=3)
downscaled_pages = dict(
    training_split,
    sets=["pages_web"],
    indices=500,
    pipeline=[load, labels, downscaled_crop, page_photometric, *finish],
)

renderer = dict(size=(crop_size, crop_size))
scripts = dict(latin=0.6, chinese=0.13, japanese=0.04, korean=0.03, cyrillic=0.04, greek=0.03)
scripts |= dict(arabic=0.04, hebrew=0.05, devanagari=0.04)
rendered_scenes = dict(
    type="RenderedScenes",
    length=3500,
    renderer=dict(
        renderer,
        kinds=dict(scene=0.6, page=0.12, lone=0.08, huge=0.1, clutter=0.1),
        scripts=scripts,
    ),
    background_datasets=["icdar2015", "totaltext"],
    images_per_dataset=200,
    pipeline=[labels, rendered_crop, look, *finish],
)
# Real photos have few badges, watermarks, or letters that differ from the background only in hue.
rendered_adverts = dict(
    rendered_scenes,
    length=1800,
    renderer=dict(
        renderer,
        kinds=dict(advert=1),
        scripts=dict(latin=0.55, chinese=0.35, japanese=0.04, korean=0.03, cyrillic=0.03),
    ),
    background_datasets=["totaltext", "mtwi"],
    images_per_dataset=150,
)
# What real and generated pages lack: isolated characters beside barcodes, signatures, drop caps,
# dot-matrix print, comb boxes, vertical text and right-to-left pages.
document_types = dict(marks=0.2, lone=0.06, handwriting=0.24, drop_cap=0.12, dot_matrix=0.08)
document_types |= dict(comb=0.08, vertical=0.07, page=0.15)
rendered_documents = dict(
    rendered_scenes,
    length=5000,
    renderer=dict(renderer, kinds=document_types, scripts=dict(scripts, hebrew=0.15, arabic=0.08)),
    background_datasets=["icdar2015"],
    images_per_dataset=50,
    pipeline=[labels, rendered_crop, dict(scan_degradation, prob=0.25), page_photometric, *finish],
)

standard_datasets = [real_datasets[key] for key in standard_repeat_counts]
standard_datasets += [downscaled_pages, rendered_scenes, rendered_adverts, rendered_documents]
extra_datasets = [real_datasets[key] for key in extra_repeat_counts]
