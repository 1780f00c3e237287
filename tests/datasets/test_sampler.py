from collections import Counter

from mmbus.datasets import BalancedSampler


class Scans(list):
    get_data_info = list.__getitem__


SCANS = Scans([{"site": "large"}] * 90 + [{"site": "small"}] * 10)


def test_sites_are_drawn_equally_often_and_their_scans_evenly():
    drawn = Counter(BalancedSampler(SCANS, by="site", seed=0))
    assert [drawn[index] for index in range(90, 100)] == [5] * 10
    assert drawn.total() == 100 and max(drawn[index] for index in range(90)) == 1


def test_without_strength_it_shuffles_anew_in_each_epoch():
    sampler = BalancedSampler(SCANS, strength=0, seed=0)
    first = list(sampler)
    sampler.set_epoch(1)
    assert sorted(first) == list(range(100)) and first != list(sampler)
