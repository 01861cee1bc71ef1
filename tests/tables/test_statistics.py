import numpy as np
import pytest

from glr_model.data.statistics import fingerprint, first_positions, median


@pytest.mark.parametrize("count", [1, 2, 7, 500, 40_001])
def test_the_quick_statistics_are_numpys(count):
    labels = np.random.default_rng(count).integers(0, count, count)
    values = np.sqrt(labels)
    assert median(values) == np.median(values) and np.isnan(median(np.append(np.nan, values)))
    assert first_positions(labels).tolist() == np.unique(labels, return_index=True)[1].tolist()
    assert fingerprint([labels, values])[-1] == fingerprint([labels[-1:], values[-1:]])[0]
