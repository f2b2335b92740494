Collections:
- Name: suppression
  Paper:
    Title: Multi-orientation Scene Text Detection Leveraging Background Suppression
  README: configs/suppression/README.md
Models:
- Name: suppression_vgg16_msra_td500
  In Collection: suppression
  Config: configs/suppression_td500.py
  Metadata:
    Training Data: ICDAR 2013, ICDAR 2015, MSRA-TD500, rendered text
    Training Resources: 1.4 CPU core-hours, from the backbone of holotext_vgg16.pth
    Training Config: configs/suppression_union.py
  Results:
  - Task: Text Detection
    Dataset: msra_td500
    Metrics:
      hmean-td500: 0.765
      hmean-iou: 0.778
  Weights: checkpoints/suppression_vgg16.pth
- Name: suppression_vgg16_icdar2013_full
  In Collection: suppression
  Config: configs/suppression_icdar13.py
  Metadata:
    Training Data: ICDAR 2013, ICDAR 2015, MSRA-TD500, rendered text
    Training Resources: 1.4 CPU core-hours, from the backbone of holotext_vgg16.pth
    Training Config: configs/suppression_union.py
  Results:
  - Task: Text Detection
    Dataset: icdar2013_full
    Metrics:
      hmean-deteval: 0.798
      hmean-iou: 0.737
  Weights: checkpoints/suppression_vgg16.pth
