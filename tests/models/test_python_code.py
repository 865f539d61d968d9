import pytest

import scenegauge
from tests.conftest import ROOT

SUITES = ["bench", "driving-loop-bench", "grounding-bench", "matching-bench", "motion-bench"]
FAULTS = {
    "class Model:\n    def __init__(self, weights): ...\n": (":Model", "weights"),
    "x = 1\nraise OSError('no disk')\n": ("", "no disk"),
    "x = 1\n": (":absent", "absent"),
    "x = (\n": ("", "SyntaxError"),
}


@pytest.mark.parametrize("bench", SUITES)
@pytest.mark.parametrize("code", FAULTS)
def test_a_model_that_does_not_load_is_one_error_in_every_suite(bench, code, tmp_path):
    name, cause = FAULTS[code]
    (tmp_path / "mine.py").write_text(code)
    with pytest.raises(scenegauge.ScenegaugeError, match=f"mine.py.*{cause}"):
        scenegauge.run(
            ROOT / "tests/released/0.1.0" / bench, f"py:{tmp_path}/mine.py{name}", tmp_path / "run", workers=1
        )
