# The postprocessor options that revert our changes to the decoding of both papers.
literal_decoding = dict(
    bare_regions=False,
    min_region=0,
    min_char=0,
    bridge=0,
    split_merged_chars=False,
    shared_triangulation=False,
    word_dip=0,
    grow=1,
    outline_thr=0,
    assemble_lines=False,
    min_score=0,
    short_doubt=0,
)
