Import:
- configs/holotext/metafile.yml
- configs/suppression/metafile.yml
