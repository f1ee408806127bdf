"""A run collects garbage rarely, and leaves the interpreter's collector as it found it."""

import gc

import attrs
import pytest

import coalkit


@attrs.frozen(kw_only=True)
class Looks(coalkit.InferenceEngine):
    fails: bool = False

    def refusal(self, model, data):
        return None

    def infer(self, model, data, execution):
        if self.fails:
            raise KeyboardInterrupt
        return coalkit.Result(statistics={"threshold": gc.get_threshold()[0]})


@pytest.mark.parametrize(("own", "inside"), [(650, 100_000), (0, 0), (10**6, 10**6)])
def test_the_users_own_setting_comes_back(own, inside, request):
    usual, model = gc.get_threshold(), coalkit.Model(mutation="infinite_sites")
    request.addfinalizer(lambda: gc.set_threshold(*usual))
    gc.set_threshold(own)
    before = gc.get_threshold(), gc.get_freeze_count(), gc.isenabled()
    assert Looks().run(model).statistics["threshold"] == inside
    with pytest.raises(KeyboardInterrupt):
        coalkit.run({"mutation": "infinite_sites", "engine": Looks(fails=True)})
    assert (gc.get_threshold(), gc.get_freeze_count(), gc.isenabled()) == before
