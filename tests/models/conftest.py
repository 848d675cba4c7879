import pytest

from qgbench.data.store import Prepared
from qgbench.training.baselines import load_baseline
from qgbench.training.settings import resolve
from qgbench.training.system import new_system
from tests.models.helpers import TRAINED


@pytest.fixture(scope="session")
def rows(sample):
    return list(Prepared(sample).rows("train"))


@pytest.fixture(params=TRAINED)
def name(request):
    return request.param


@pytest.fixture
def make(rows):
    def system(name, on=rows, **overrides):
        baseline = load_baseline(name)
        built = new_system(
            resolve(baseline.model, baseline.preset("smoke") | overrides, name), on, 1
        )
        built.model.eval()
        return built

    return system
