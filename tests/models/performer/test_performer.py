from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groove_models.audio import files
from groove_models.audio.scoring import tally
from groove_models.datasets import avp
from groove_models.performer import hearing, naming, network, sounds
from groove_models.performer.grouping import groups_of
from groove_models.performer.network import RATE_HZ, band_levels_db
from support.voice_audio import beat


@pytest.fixture(scope="module")
def model():
    return network.load()


def heard(model, *blocks):
    return list(hearing.hits(model, blocks, band_levels_db(np.concatenate(blocks)).max()))


def test_a_real_mouth_is_named_alike_across_windows_and_blocks(model, data):
    take = next(take for take in avp.recordings(data / "avp" / "P04") if take.improvised)
    once = files.read(take.path, RATE_HZ)
    samples = np.tile(once, 3)
    blocks = [samples[a:b] for a, b in pairwise([0, 1, 50_000, 700_001, len(samples)])]
    hits = heard(model, *blocks)
    truth = [(t + lap * len(once) / RATE_HZ, name) for lap in range(3) for t, name in take.onsets]
    assert naming.is_a_mouth(hits)
    names = naming.named(model, sounds.at(blocks, [hit.time_s for hit in hits]), {})
    for drum in ("kick", "snare", "hat"):
        found_s = [hit.time_s for hit, name in zip(hits, names, strict=True) if drum in name]
        assert tally([time_s for time_s, name in truth if drum in name], found_s).f1 > 0.9


@pytest.mark.parametrize("gain", [0.01, 1])
def test_a_take_is_named_alike_at_any_level_and_with_one_drum_left_out(model, data, gain):
    take = next(take for take in avp.recordings(data / "avp" / "P04") if take.improvised)
    heard = sounds.at(
        [gain * files.read(take.path, RATE_HZ)], [time_s for time_s, _ in take.onsets]
    )
    meant = np.array([name[:3] for _, name in take.onsets])
    for kept in (meant != "", meant != "hat", meant == "kic"):
        names = [name[:3] for name in naming.named(model, heard[kept], {})]
        assert (meant[kept] == names).mean() > 0.9


@pytest.mark.parametrize("seed", range(3))
def test_a_kit_is_no_mouth(model, seed):
    assert not naming.is_a_mouth(heard(model, beat(seed)))


@settings(max_examples=25)
@given(st.lists(st.integers(1, 300), min_size=1, max_size=5))
def test_distinct_sounds_get_a_group_each(counts):
    kinds = np.repeat(np.arange(len(counts)), [count + 9 for count in counts])
    points = 20 * np.eye(5)[kinds] + np.random.default_rng(0).normal(0, 0.5, (len(kinds), 5))
    groups = groups_of(points)
    assert len(set(zip(groups, kinds, strict=True))) == len(counts) == groups.max() + 1
