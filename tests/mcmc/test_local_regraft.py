"""`local_regraft` where it does the most work: few mutations, and many missing bases.

Each joint check has the limit and the false-alarm rate of those in test_joint_distribution.py.
"""

import numpy as np
import pytest

from coalkit.testing.joint.scenarios import HKY_GAMMA, Size
from coalkit.testing.joint.scores import z_scores
from coalkit_plugins.mcmc import LocalRegraft
from joint import GTR_INVARIANT

SPARSE = Size(num_tips=8, num_listed=6, largest_theta=1.0, blurred_share=0.9, num_iterations=10)


@pytest.mark.parametrize(
    ("scenario", "has_event"),
    [(HKY_GAMMA, False), (HKY_GAMMA, True), (GTR_INVARIANT, False)],
    ids=["hky", "event", "gtr"],
)
def test_it_is_exact_when_whole_subtrees_lack_a_site(scenario, has_event):
    scores = z_scores([LocalRegraft(plain_chance=0.2)], 100_000, 1, SPARSE, scenario, has_event)
    assert {"cherries", "log_length", "mutations", "excess_rate"} <= set(scores)
    assert np.abs(list(scores.values())).max() < 4.75
