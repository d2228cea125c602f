import pytest

from foldlab.measures import Estimate
from foldlab_analysis.output.claims import Claim, judge, load_claims
from helpers import run

CHANCE = "empty-fold random p_fold_empty"


def holding(*tests):
    return [{"test": test, "says": "one side is {left} and the other {right}"} for test in tests]


@pytest.mark.parametrize(
    ("fields", "verdict"),
    [
        ({"value": CHANCE, "printed": "0.319"}, "reproduced"),
        ({"value": CHANCE, "printed": "0.32"}, "reproduced"),
        ({"value": f"100 * {CHANCE}", "printed": "31.9"}, "reproduced"),
        ({"value": CHANCE, "printed": "0.320"}, "differs"),
        ({"value": f"1 - {CHANCE}", "printed": "0.681"}, "reproduced"),
        ({"value": CHANCE, "printed": "0.331", "replay": "short"}, "reproduced"),
        ({"value": CHANCE, "printed": "0.339", "replay": "short"}, "consistent"),
        ({"value": CHANCE, "printed": "0.340", "replay": "short"}, "differs"),
        ({"value": CHANCE, "holds": holding(f"{CHANCE} folds=10 > {CHANCE}")}, "consistent"),
        ({"value": CHANCE, "holds": holding(f"{CHANCE} > 0", f"{CHANCE} folds=10 < {CHANCE}")}, "differs"),
    ],
)
def test_verdicts_are_computed(fields, verdict):
    claim = Claim(id="test", source="note", claim="", **fields)
    entry = judge(claim, {"empty-fold": run("empty-fold", folds=[5, 10])}, {"short": Estimate(0.3312, 0.01, 100)})
    assert entry.verdict == verdict
    assert entry.reason or verdict == "reproduced"


def test_the_notes_sixteen_learning_curve_values_are_reproduced():
    results = {"learning-curves": run("learning-curves")}
    verdicts = [judge(claim, results, {}).verdict for claim in load_claims() if "-n-" in claim.id]
    assert verdicts == ["reproduced"] * 16
