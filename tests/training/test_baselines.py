import pytest

from qgbench.training.baselines import PRESETS, load_baseline


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize(
    ("ablation", "parent", "removed"),
    [
        ("ass2s-no-mask", "ass2s", {"mask_answer"}),
        ("ass2s-no-keyword", "ass2s", {"keyword_layers"}),
        ("ass2s-no-decoder", "ass2s", {"answer_start", "keyword_layers", "retrieval"}),
        ("seq2seq", "ass2s-no-decoder", {"mask_answer"}),
        ("seq2seq", "seq2seq-ap", {"answer_position"}),
        ("pointer", "pointer-wt", {"word_transformation", "output_words"}),
        ("unilm", "unilm-wt", {"word_transformation"}),
    ],
)
def test_an_ablation_differs_only_in_what_it_removes(ablation, parent, removed, preset):
    own = load_baseline(ablation).preset(preset)
    inherited = load_baseline(parent).preset(preset)
    assert {key for key in own | inherited if own.get(key) != inherited.get(key)} == removed
