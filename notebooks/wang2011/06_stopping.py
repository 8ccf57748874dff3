# %% [markdown]
# # Where selection stops
#
# The paper credits up to 350 variants with much of the genetic risk of MS. What does that number measure?
#
# **Aims.** Compare our whole funnel with the paper's, meet separation, and test a reason for the
# difference in where selection stops.
#
# The paper ran the selection at three levels, $P = 0.01$, 0.05 and 0.10, each used for both entry
# and removal. So do we.
#
# A run can end early for a second reason. With enough markers, some weighted sum splits the cases
# from the controls without error. This is *separation*: larger weights then always fit better, and
# no best fit exists. Our estimator stops before such a step and says so.

# %%
import matplotlib.pyplot as plt
import pandas as pd

from replication import evaluation
from replication.ledger import Paper, show_table
from replication.plots.discrimination import plot_roc

paper = Paper("wang2011")
steps = paper.steps
discovery = steps.with_markers(paper.settings, "discovery")
status = discovery["status"]
levels = [0.01, 0.05, 0.10]
runs = [(level, "all") for level in levels]
paths = dict(zip(levels, steps.stepwise_paths(paper.settings, *runs), strict=True))
final = {level: steps.markers_at(paths[level]) for level in levels}

# %% tags=["hide-input"]
reasons = {
    "threshold": "no marker passes",
    "exhausted": "no marker is left",
    "cycle": "a model came round again",
    "separation": "the next marker would separate",
}
markers, _ = steps.stage_two(paper.settings)
funnel = [
    ("Stage I: P < 0.001", "markers_stage1", len(steps.stage_one(paper.settings)), ""),
    ("Stage II: independent", "markers_stage2", len(markers), ""),
]
for level, claim in {
    0.10: "markers_stepwise_lax",
    0.05: "markers_stepwise",
    0.01: "markers_stepwise_strict",
}.items():
    funnel.append(
        (
            f"Stage III: P = {level:.2f}",
            claim,
            len(final[level]),
            reasons[paths[level].stop_reason_],
        )
    )
funnel = pd.DataFrame(funnel, columns=["Stage", "Published", "Ours", "Ours stopped because"])
funnel["Published"] = funnel["Published"].map(paper.published).astype(int)
show_table(funnel.set_index("Stage"), caption="Markers left after each stage, out of 2.56 million.")

# %%
models = {"12 genes": steps.TWELVE_GENES}
models |= {f"P = {level:.2f}, {len(chosen)} markers": chosen for level, chosen in final.items()}
risks = {name: steps.fitted_risk(discovery, chosen) for name, chosen in models.items()}

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(5, 5))
plot_roc(ax, {name: evaluation.roc(status, risk) for name, risk in risks.items()})
paper.figure(
    "fig1",
    fig,
    caption="ROC curves in the discovery set, for the twelve genes and for the last model at each "
    "level. All include centre and sex.",
    alt="Four ROC curves. The three stepwise models nearly coincide in the top left corner, far "
    "above the twelve-gene model.",
)

# %% [markdown]
# As in the paper, the three curves are close together and close to perfect. A laxer level
# looks a little better, since a larger model fits its own sample better. These curves cannot
# choose a model.

# %%
risk_391 = steps.fitted_risk(discovery, steps.markers_at(paths[0.10], 391))
paper.compare(
    {
        "markers_stepwise_strict": len(final[0.01]),
        "markers_stepwise_lax": len(final[0.10]),
        "sensitivity_391_discovery": evaluation.classify(status, risk_391, 0.5).sensitivity,
        "r2_391_total": evaluation.nagelkerke_r2(status, risk_391),
    }
)

# %% [markdown]
# ## Why our paths run longer
#
# We start stage III with about as many markers as the paper, yet our paths tend to run further.
# Perhaps the paper's 713 markers held fewer than 713 separate signals. Its filter may have used the
# laxer of its two levels, which lets weak markers through. Real markers can also share an artefact
# of genotyping across chromosomes, which a filter within chromosomes would miss.
#
# To test the idea, we offer the selection fewer signals, in two ways. A good explanation has to
# give the paper's stopping point *and* its fit.

# %%
pools = steps.pools(paper.settings)
thinned = steps.stepwise_paths(paper.settings, *[(0.05, pool) for pool in pools])
rows = {}
for pool, path in zip(pools, thinned, strict=True):
    risk = steps.fitted_risk(discovery, steps.markers_at(path, 350))
    rows[f"Ours, {pool}"] = [
        len(pools[pool]),
        len(steps.markers_at(path)),
        evaluation.nagelkerke_r2(status, risk),
        evaluation.classify(status, risk, 0.5).sensitivity,
    ]
claims = ["markers_stage2", "markers_stepwise", "r2_350_total", "sensitivity_350_discovery"]
rows["Published"] = [paper.published(claim) for claim in claims]

# %% tags=["hide-input"]
experiment = pd.DataFrame(rows, index=["Offered", "Stops at", "R²", "Sensitivity"]).T
show_table(
    experiment.rename_axis("Candidates"),
    caption="Selection at P = 0.05 from fewer candidates. R² and sensitivity are those of the "
    "350-marker model, or of the last if the path is shorter.",
    formats={"Offered": "{:.0f}", "Stops at": "{:.0f}", "R²": "{:.2f}", "Sensitivity": "{:.1%}"},
)

# %% [markdown]
# Either smaller pool stops the path sooner, near the published 350. But it also fits less well,
# even when we keep the strongest markers, whereas the paper's 350 fit about as well as our full
# pool's. So fewer signals can explain the count, but are not the whole story. The paper's markers
# may also have been stronger than any of ours: its Table 3 lists more very strong ones than we
# usually find. And its Table 2 counts 5% fewer people than its Table 1. If they were missing here
# too, that would shorten the path.
#
# In any case, the stopping point follows the number of candidates that the scan let through. Our
# disease has over 2,000 causal SNPs, and no count on this page is an estimate of that.
#
# ## What rests on our choice of level?
#
# The paper gives [two levels for stage II](04_independent.py), and we took the one that we knew to
# come closer to its results. An agreement that needs that choice is no prediction. To find out which
# do, we repeat the analysis at the other level.


# %%
def results_at(retain):
    data = steps.with_markers(paper.settings, "discovery", retain)
    new = steps.with_markers(paper.settings, "validation", retain)
    (path,) = steps.stepwise_paths(paper.settings, (0.05, "all"), retain=retain)
    profile = steps.markers_at(path, steps.PROFILE_SIZE)
    fit = steps.classification(status, steps.fitted_risk(data, profile))
    return {
        "markers_stage2": len(steps.stage_two(paper.settings, retain)[0]),
        "markers_stepwise": len(steps.markers_at(path)),
        "sensitivity_350_discovery": fit["Sensitivity"],
        "specificity_350_discovery": fit["Specificity"],
        "median_risk_cases": fit["Cases 50%"],
        "auc_350_validation": evaluation.auc(new["status"], steps.fitted_risk(new, profile)),
    }


by_level = pd.DataFrame({retain: results_at(retain) for retain in [steps.RETAIN, steps.LAX_RETAIN]})

# %% tags=["hide-input"]
judged = {}
for name, values in by_level.iterrows():
    claim = paper.spec.claims[name]
    judged[claim.description] = {"Published": claim.published} | {
        f"Stage II at {retain}": f"{claim.format(value)} ({claim.verdict(value)})"
        for retain, value in values.items()
    }
show_table(
    pd.DataFrame(judged).T.rename_axis("Claim"),
    caption="The chapter's results at each of the paper's two levels for stage II.",
)

# %% [markdown]
# The laxer level leaves more candidates and a longer path, and moves the accuracy much less. So the
# counts are no evidence of replication, and the scoreboard calls them *calibrated*. The exception is
# the stopping point at $P = 0.05$, a headline that [our rules](../../book/judging.md) allow only to be
# *predicted*. If it holds, give it no weight: [over several cohorts](../../book/manual/many-cohorts.md)
# it differs even at our level.
#
# ```{exercise}
# :label: wang-nested
# If the selection had found "the" risk markers, the three levels should give nested lists. Do they?
# ```
#
# ```{solution-start} wang-nested
# :class: dropdown
# ```

# %%
for strict, lax in [(0.01, 0.05), (0.05, 0.10)]:
    lost = set(final[strict]) - set(final[lax])
    print(
        f"{len(lost)} of the {len(final[strict])} markers at P = {strict} are absent at P = {lax}"
    )

# %% [markdown]
# Some markers that are significant in the smaller model are dropped from the larger. Stepwise
# selection is greedy: each choice changes every later test, so the list depends on the route.
#
# ```{solution-end}
# ```
