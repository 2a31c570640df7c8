"""What the Python `resize` adds to the library's: names, dicts and warnings."""

import numpy as np
import pandas as pd
import pytest

from partita import InfeasibleError, resize, resize_details

REGIONS = np.array(["south"] * 7 + ["north"] * 3)


def test_a_list_is_paired_so_that_the_fewest_rows_move():
    assert (resize(REGIONS, [3, 7]) == REGIONS).all()
    assert (resize(REGIONS, [7, 3]) == REGIONS).all()


def test_a_dict_fixes_the_pairing_and_features_choose_the_rows():
    found = resize_details(pd.Series(REGIONS), {"north": 6, "south": 4}, np.arange(10.0)[:, None])
    assert found.labels.tolist() == ["south"] * 4 + ["north"] * 6
    before, after = ((labels[:, None] == labels) * 1 for labels in (REGIONS, found.labels))
    assert (found.moved, found.proved_best) == (3, True)
    assert found.distance == pytest.approx(np.linalg.norm(before - after))


def test_numbers_keep_their_values_and_bounds_move_the_fewest():
    labels = np.repeat([-1, 40, 7], [8, 1, 3])
    found = resize_details(labels, size_min=2, size_max={-1: 6})
    assert (found.moved, set(found.labels)) == (2, {-1, 7, 40})


@pytest.mark.parametrize(
    ("labels", "sizes", "error", "message"),
    [
        (REGIONS, [5, 4], InfeasibleError, r"5 \+ 4 = 9, but there are 10 rows"),
        (REGIONS, [5, 4, 1], ValueError, "3 clusters, but the labels have 2"),
        (REGIONS, {"nort": 5, "south": 5}, ValueError, "'nort'"),
        (REGIONS, {"south": 10}, ValueError, "'north'"),
        (REGIONS, [5.5, 4.5], ValueError, "5.5"),
        ([0, np.nan, 1], [1, 2], ValueError, "none missing"),
        (["a", None], [1, 1], ValueError, "none missing"),
        ([], [1], ValueError, "no labels"),
    ],
)
def test_faults_are_named(labels, sizes, error, message):
    with pytest.raises(error, match=message):
        resize(labels, sizes)


def test_an_answer_that_is_not_proved_best_says_so():
    random = np.random.default_rng(0)
    labels, links = np.arange(30_000) % 10, random.integers(30_000, size=(90_000, 2))
    links = links[links[:, 0] != links[:, 1]]
    with pytest.warns(UserWarning, match="not proved"):
        new = resize(labels, [3000] * 10, cannot_link=links)
    assert (new[links[:, 0]] != new[links[:, 1]]).all()
