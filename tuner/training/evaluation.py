"""Trying a model on families that it has not seen, and deciding whether a profile may carry it."""

from statistics import geometric_mean, median_low
from typing import NamedTuple

from sklearn.model_selection import GroupKFold

from tuner.training.forest import Forest
from tuner.training.measuring import Forecast, Measuring
from tuner.training.samples import Json, Sample, samples_of

LEAST_FAMILIES = 5
MOST_FOLDS = 10
GOOD_SHARE = 0.8
SAFE_SHARE = 0.5
# The rule is not held out: it was written from the matrices of @training, which flatters it there.
RULE_ALLOWANCE = 0.015


class Score(NamedTuple):
    """Of shares of the best variant's speed."""

    mean: float
    good: float
    worst: float

    def line(self, title: str) -> str:
        return f"  {self.mean:6.1%}  {self.good:9.1%}  {self.worst:6.1%}  {title}"


def score(samples: list[Sample], picks: list[str]) -> Score:
    shares = [sample.share(pick) for sample, pick in zip(samples, picks, strict=True)]
    good = sum(share > GOOD_SHARE for share in shares) / len(shares)
    return Score(geometric_mean(shares), good, min(shares))


def held_out(samples: list[Sample], variants: list[str], most_variants: int) -> list[Forecast]:
    families = [sample.family for sample in samples]
    found: dict[int, Forecast] = {}
    folds = GroupKFold(min(MOST_FOLDS, len(set(families))))
    for seen, unseen in folds.split(families, groups=families):
        forest = Forest([samples[at] for at in seen], variants, most_variants)
        found.update(zip(unseen, forest.forecasts([samples[at] for at in unseen]), strict=True))
    return [found[at] for at in range(len(samples))]


def measured(samples: list[Sample], forecasts: list[Forecast], measuring: Measuring) -> str:
    winners, counts = zip(*map(measuring.play, samples, forecasts), strict=True)
    title = f"the same, with its best timed (typically {median_low(counts)})"
    return score(samples, list(winners)).line(title)


def baselines(samples: list[Sample], vendor_default: str | None) -> list[str]:
    everywhere = sorted(set.intersection(*(set(sample.times) for sample in samples)))
    scores = {variant: score(samples, [variant] * len(samples)) for variant in everywhere}
    lines = []
    if scores:
        best = max(scores, key=scores.__getitem__)
        lines.append(scores[best].line(f"always the best single variant ({best})"))
    if vendor_default in scores:
        return [*lines, scores[vendor_default].line(f"always cuSPARSE CSR ({vendor_default})")]
    return [*lines, "  cuSPARSE CSR was not timed on all of them"]


def objection(model: Score, rule: Score) -> str | None:
    if model.worst < SAFE_SHARE:
        return f"it is unsafe, since a pick had under {SAFE_SHARE:.0%} of the best speed"
    return "it is worse than the rule" if model.mean < rule.mean - RULE_ALLOWANCE else None


def train(
    group: Json, least_matrices: int, most_variants: int, measuring: Measuring
) -> tuple[Json | None, list[str]]:
    """The group's model if it passes, and the lines that say how it did."""
    key = {name: group[name] for name in ("device", "op", "precision")}
    title = ", ".join(key.values())
    samples, variants = samples_of(group)
    families = len({sample.family for sample in samples})
    if len(samples) < least_matrices or families < LEAST_FAMILIES or not variants:
        return None, [
            f"No model for {title}: too few matrices with features and a whole sweep "
            f"({len(samples)} in {families} families; {least_matrices} in {LEAST_FAMILIES} are "
            "needed); `bench @training` measures enough"
        ]
    forecasts = held_out(samples, variants, most_variants)
    model = score(samples, [s.pick(list(f)) for s, f in zip(samples, forecasts, strict=True)])
    rule = score(samples, [sample.pick([]) for sample in samples])
    lines = [
        f"Share of the best speed for {title}: {len(samples)} matrices in {families} families",
        f"    mean  above {GOOD_SHARE:.0%}   worst",
        model.line("the model, held out by family"),
        measured(samples, forecasts, measuring),
        rule.line("the rule"),
        *baselines(samples, group.get("vendor_default")),
    ]
    if reason := objection(model, rule):
        return None, [*lines, f"No model for {title}: {reason}"]
    return key | Forest(samples, variants, most_variants).arrays(), lines
