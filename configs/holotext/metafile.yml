Collections:
- Name: holotext
  Paper:
    Title: Scene Text Detection via Holistic, Multi-Channel Prediction
    URL: https://arxiv.org/abs/1606.09002
  README: configs/holotext/README.md
Models:
- Name: holotext_vgg16_icdar2015
  In Collection: holotext
  Config: configs/holotext_icdar15.py
  Metadata:
    Training Data: ICDAR 2003, ICDAR 2015, MSRA-TD500, rendered text
    Training Resources: 5 CPU core-hours
  Results:
  - Task: Text Detection
    Dataset: icdar2015
    Metrics:
      hmean-iou: 0.693
  Weights: checkpoints/holotext_vgg16.pth
- Name: holotext_vgg16_msra_td500
  In Collection: holotext
  Config: configs/holotext_td500.py
  Metadata:
    Training Data: ICDAR 2003, ICDAR 2015, MSRA-TD500, rendered text
    Training Resources: 5 CPU core-hours
  Results:
  - Task: Text Detection
    Dataset: msra_td500
    Metrics:
      hmean-td500: 0.77
      hmean-iou: 0.78
  Weights: checkpoints/holotext_vgg16.pth
- Name: holotext_vgg16_icdar2013_full
  In Collection: holotext
  Config: configs/holotext_icdar13.py
  Metadata:
    Training Data: ICDAR 2003, ICDAR 2015, MSRA-TD500, rendered text
    Training Resources: 5 CPU core-hours
  Results:
  - Task: Text Detection
    Dataset: icdar2013_full
    Metrics:
      hmean-deteval: 0.823
      hmean-iou: 0.777
  Weights: checkpoints/holotext_vgg16.pth
