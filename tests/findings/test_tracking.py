import pytest

from mmbus.data.lesions import Lesion
from mmbus.findings.tracking import Tracker


def lesion(x=0, p=0.1, side=20):
    return Lesion([x, 0, x + side, side], 0.9, "benign", p, diameter_px=side)


def tracks_of(frames, are_sure=False):
    tracker = Tracker()
    for number, lesions in enumerate(frames):
        tracker.add(number, lesions, are_sure)
    return tracker.tracks(threshold=0.3)


@pytest.mark.parametrize(
    ("seen", "lengths"),
    [
        ("..........x...................", []),
        ("..........xx..................", []),
        ("x.......x.......x.......x.....", []),
        ("..........xxx.................", [3]),
        ("...........................xxx", [3]),
        ("xxx...xxx.....xxx.............", [9]),
        ("xxx..........xxxx.............", [3, 4]),
        ("x", [1]),
        (".x", [1]),
        ("..x..", [1]),
        ("...xx...", [2]),
    ],
)
def test_flickers_are_dropped_and_gaps_bridged(seen, lengths):
    tracks = tracks_of([lesion()] if mark == "x" else [] for mark in seen)
    assert [len(track.frames) for track in tracks] == lengths


def test_a_users_box_in_one_frame_is_no_flicker():
    assert len(tracks_of([[lesion()], *[[]] * 30], are_sure=True)) == 1


def test_neighbours_keep_their_own_tracks_while_they_move():
    frames = [[lesion(8 * n, 0.1), lesion(8 * n + 25, 0.9)][:: (-1) ** n] for n in range(10)]
    benign, malignant = tracks_of(frames)
    assert (benign.label, malignant.label) == ("benign", "malignant")
    assert malignant.boxes[:, 0].tolist() == [8 * n + 25 for n in range(10)]


def test_a_small_lesion_is_followed_through_a_fast_sweep():
    (track,) = tracks_of([lesion(10 * n, side=10)] for n in range(20))
    assert len(track.frames) == 20


@pytest.mark.parametrize(("suspicious_frames", "p_malignant"), [(1, 0.1), (3, 0.1), (4, 0.9)])
def test_the_probability_is_the_highest_that_holds(suspicious_frames, p_malignant):
    probabilities = [0.1] * 100 + [0.9] * suspicious_frames + [0.1] * 100
    (track,) = tracks_of([lesion(p=p)] for p in probabilities)
    assert track.p_malignant == track.lesion.p_malignant == p_malignant


def test_the_key_frame_shows_the_largest_size():
    (track,) = tracks_of([lesion(side=side)] for side in (20, 26, 30, 24))
    assert (track.key_frame, track.lesion.diameter_px) == (2, 30)
