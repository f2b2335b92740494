"""Discovery of system fonts, and rendering with them."""

import re

import pytest

from holotext_mm.data.render import Renderer, fonts, renderer
from holotext_mm.data.render.renderer import DEFAULT_SCRIPT_WEIGHTS
from holotext_mm.errors import InputError
from tests.support.rendered_scenes import assert_labels_match_strokes, render_scenes


def collect_font_paths(renderer):
    return {path for families in renderer.fonts.values() for family in families for path in family}


def test_missing_fonts_error_contains_install_command(tmp_path, monkeypatch):
    (tmp_path / "corrupt.ttf").write_bytes(b"not a font")
    monkeypatch.setattr(fonts, "FONT_DIRECTORIES", (str(tmp_path),))
    with pytest.raises(InputError, match="apt-get install fonts-noto-core"):
        Renderer()


def find_fonts_without_hairlines(split):
    return {
        script: tuple(
            paths
            for family in families
            if (paths := tuple(path for path in family if not re.search("Display|Light", path)))
        )
        for script, families in fonts.find_fonts(split).items()
    }


@pytest.mark.slow
def test_system_fonts_have_disjoint_splits_and_render_every_script(monkeypatch):
    try:
        train, held_out = Renderer(scripts=DEFAULT_SCRIPT_WEIGHTS), Renderer(fonts="held_out")
    except InputError:
        pytest.skip("requires the fonts listed in docs/rendering.md")
    assert collect_font_paths(train).isdisjoint(collect_font_paths(held_out))
    # The hairlines of display and light faces are too faint for the stroke mask.
    monkeypatch.setattr(renderer, "find_fonts", find_fonts_without_hairlines)
    for script in DEFAULT_SCRIPT_WEIGHTS:
        scenes = render_scenes("scene", 2, fonts="train", scripts={script: 1}, text_height=(24, 32))
        for scene in scenes:
            assert any(not word.text.isascii() for word in scene.words) == (script != "latin")
            assert_labels_match_strokes(scene)
