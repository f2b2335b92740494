"""`holotext draw_stages`."""

import numpy as np
import pytest
from PIL import Image

from holotext_mm import weights_path
from holotext_mm.cli import main


@pytest.mark.slow
def test_draw_stages_shows_input_first_and_rejects_unknown_suffix(
    sign, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    image, _ = sign
    Image.fromarray(image).save("sign.png")
    command = ["draw_stages", "lite", weights_path(model="lite"), "sign.png"]
    assert main([*command, "stages.png", "--columns", "1"]) == 0
    assert (np.array(Image.open("stages.png"))[26:266, 4:484] == image).all()
    assert main([*command, "stages.unknown"]) == 1
    assert ".png" in capsys.readouterr().err
