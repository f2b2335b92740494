site_name: holotext_mm
theme:
  name: readthedocs
strict: true
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: index.md
  - Using:
      - Detection: detect.md
      - Layout analysis: layout.md
      - Recognition: read.md
      - Output formats: formats.md
      - Redaction: redact.md
      - Model card: model.md
  - Training:
      - Training: training.md
      - Fine-tuning: finetune.md
      - Your own labels: own-labels.md
      - Public datasets: datasets.md
      - Generated pages: pages.md
      - Rendered scenes: rendering.md
  - Research:
      - Model zoo: results.md
      - Yao et al.: method.md
      - Wang et al.: suppression.md
      - Swapping components: extending.md
      - Comparing detectors: comparison.md
      - Scoring: scoring.md
  - Component reference: reference.md
