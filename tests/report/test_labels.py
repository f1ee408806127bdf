"""What a report calls things, and what it leaves to the files."""

import coalkit
from coalkit.report.labels import listed_names
from coalkit.report.page import render_report


def test_times_are_in_the_unit_of_the_genealogy():
    result = coalkit.run("specs/simulate/pcr.yaml", settings=["engine.replicates=20"], seed=1)
    page = render_report(result)
    assert ">generations<" in page and "N generations" not in page


def test_the_points_of_a_plotted_curve_are_not_listed():
    engine = {"type": "simulate", "sample_size": 12, "replicates": 20}
    engine["statistics"] = ["segregating_sites", "sfs"]
    spec = {"mutation": {"type": "infinite_sites", "theta": 4}, "engine": engine}
    result = coalkit.run(spec, seed=1)
    assert "sfs_3" in result.estimates
    assert set(listed_names(result)) == {"segregating_sites", "tmrca", "total_length"}
