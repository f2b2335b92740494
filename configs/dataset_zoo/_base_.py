# Preparation steps common to all datasets. Each dataset adds its URLs, label patterns and format.
# The MD5 digests come from MMOCR's dataset zoo.
custom_imports = dict(imports=["holotext_mm.plugin", "holotext_mm.plugin.data.preparers"])

train_preparer, test_preparer = (
    dict(
        obtainer=dict(type="ArchiveObtainer", split=split),
        gatherer=dict(type="PatternGatherer", img_dir=f"raw/{split}"),
        parser=dict(type="LabelParser"),
        packer=dict(type="LabelPacker"),
        dumper=dict(type="JsonDumper"),
    )
    for split in ("train", "test")
)
delete = ["raw"]
