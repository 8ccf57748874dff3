# %% [markdown]
# # Stage III: stepwise selection
#
# How can 350 weak markers classify almost everyone correctly?
#
# **Aims.** Run stepwise logistic regression on hundreds of markers, reproduce the paper's accuracy
# in the discovery set, and see where that accuracy comes from.
#
# Stage II compared markers within a chromosome. Stage III puts all the chromosomes in one model.
# Starting from centre, sex and DRB1\*15:01, *stepwise selection* repeats two moves:
#
# 1. Test each marker that is not in the model, and add the best if $P \le 0.05$.
# 2. Test each marker that is in it, and remove the worst while $P > 0.05$.
#
# A marker enters on a score test. With $\hat P_i$ from the current model, its statistic is
#
# $$\chi^2 = \frac{\big(\sum_i x_i\,(y_i - \hat P_i)\big)^2}{V},$$
#
# where $y_i$ is 1 for a case and $V$ is the variance of the sum. So the next marker is the one that
# best matches what the model still gets wrong. A marker leaves on a Wald test, $(\hat\beta / s)^2$,
# where $s$ is the standard error of its weight.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication import evaluation
from replication.ledger import Paper, show_figure, show_source
from replication.models.stepwise import StepwiseLogistic
from replication.plots.discrimination import plot_score_distributions
from replication.plots.style import VERMILION
from replication.runtime import random_stream

paper = Paper("wang2011")
steps = paper.steps
show_source(steps.stage_three, steps.markers_at)

# %%
(path,) = steps.stepwise_paths(paper.settings, (0.05, "all"))

# %% tags=["hide-input"]
moves = path.steps_.assign(size=path.steps_["size"] + 1)
entered, removed = moves[moves["action"] == "enter"], moves[moves["action"] == "remove"]

fig, ax = plt.subplots(figsize=(7, 3.6))
ax.scatter(entered["size"], entered["p"].clip(lower=1e-9), s=6, label="Entered")
ax.scatter(
    removed["size"],
    removed["p"],
    s=14,
    marker="x",
    linewidths=0.8,
    color=VERMILION,
    label="Removed",
)
ax.axhline(0.05, color="black", linewidth=0.8)
ax.axvline(350, color="black", linewidth=0.8, linestyle=":", label="The paper's model")
ax.set(xlabel="Markers in the model", ylabel="P at that step", yscale="log", ylim=(5e-10, 1))
ax.legend(loc="lower center", markerscale=1.5)
show_figure(
    fig,
    caption="Every step of the selection. The horizontal line is P = 0.05, and values below 1e-9 "
    "are drawn at 1e-9.",
    alt="After a few very strong markers, the P-values at entry climb steadily from about 1e-5 "
    "to 0.05 over some 400 steps. Removals come near the end.",
)

# %% [markdown]
# Hundreds of markers enter with P-values that look decisive. But each is here *because* it had
# $P < 0.001$ in these same people, so the test at 0.05 asks a question whose answer is known.
#
# ## The 350-marker model
#
# Our path need not stop where the paper's did; the [next page](06_stopping.py) asks why. To compare
# like with like, we take the first model on the path that has 350 markers, DRB1\*15:01 included.
# The paper calls this list the *genetic profile*.

# %%
discovery = steps.with_markers(paper.settings, "discovery")
status = discovery["status"]
profile = steps.profile(paper.settings)
model = steps.fit(discovery, profile)
risk = pd.Series(model.predict_proba(discovery)[:, 1], discovery.index)

# %% tags=["hide-input"]
markers, _ = steps.stage_two(paper.settings)
weights = model.summary().loc[profile]
table = markers.reindex(profile)[["CHROM", "POS", "GENE", "A1"]].astype({"POS": "Int64"})
table = table.join(weights[["estimate", "odds_ratio", "p"]]).rename_axis("Marker")
table.columns = ["Chromosome", "Position", "Gene", "Allele", "Weight", "Odds ratio", "P"]
paper.table(
    "tableS4",
    table,
    caption="The profile in order of entry, with each marker's weight in the joint model. "
    "Our copy of the paper lacks this table.",
    formats={"Odds ratio": "{:.2f}", "P": "{:.0e}"},
)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6.5, 3.2))
plot_score_distributions(ax, status, risk, xlabel="P-Hat", bins=np.linspace(0, 1, 26))
show_figure(
    fig,
    caption=f"P-Hat under the {len(profile)}-marker model, in the people who chose the markers.",
    alt="Two histograms at opposite ends: most controls are near 0 and most cases near 1.",
)

# %%
result = steps.classification(status, risk)
paper.compare(
    {
        "sensitivity_350_discovery": result["Sensitivity"],
        "specificity_350_discovery": result["Specificity"],
        "median_risk_cases": result["Cases 50%"],
        "median_risk_controls": result["Controls 50%"],
        "r2_350_total": evaluation.nagelkerke_r2(status, risk),
        "fit_350_discovery": evaluation.hosmer_lemeshow(status, risk).p,
        "markers_stepwise": len(steps.markers_at(path)),
        "mhc_markers_profile": steps.in_mhc(markers[markers.index.isin(profile)]).sum(),
        "known_genes_profile": len(set(table["Gene"]) & set(steps.KNOWN_SNPS)),
    }
)

# %% [markdown]
# Compare this histogram with that of the [twelve genes](02_known_genes.py). The paper's striking
# accuracy appears here too, in a disease whose causes could never give it, as the first exercise shows.
# No input of the simulator was tuned to it, and it appears at [either level of stage II](06_stopping.py).
#
# The paper reads its Hosmer-Lemeshow P of 0.092 as showing no overfitting. But that test compares
# fitted risks with the outcomes to which they were fitted. It can detect a curve of the wrong
# shape. It cannot detect a model that has learned noise, since such a model fits its own sample
# well.
#
# ```{exercise}
# :label: wang-ceiling
# The simulator knows each person's true genetic log odds. No genetic score can do better in new
# people. Compare its AUC, with centre and sex added, to the AUC of the profile.
# ```
#
# ```{solution-start} wang-ceiling
# :class: dropdown
# ```

# %%
truth = steps.study(paper.settings).truth.people("discovery")["genetic_log_odds"]
best_possible = steps.fitted_risk(discovery.assign(truth=truth), ["truth"])
print(f"The true model: {evaluation.auc(status, best_possible):.3f}")
print(f"The profile:    {evaluation.auc(status, risk):.3f}")

# %% [markdown]
# The profile beats the truth. It can only do so by fitting the chance that made these particular
# people ill, and none of that will recur in anyone else.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: wang-noise
# Repeat the recipe in miniature on pure noise: 600 people, 20,000 random SNPs, a random status.
# Keep the 50 best SNPs, select 25 stepwise, and report the AUC in these people and in new ones.
# ```
#
# ```{solution-start} wang-noise
# :class: dropdown
# ```

# %%
rng = random_stream(paper.settings.seed, "pure noise")
snps, ill = rng.binomial(2, 0.3, (600, 20_000)), rng.permutation(600) < 150
best = snps[:, np.argsort(-abs((ill - ill.mean()) @ snps))[:50]]
noise_model = StepwiseLogistic(max_features=25).fit(best, ill)
new_people = rng.binomial(2, 0.3, best.shape)
print(f"AUC in the same people: {evaluation.auc(ill, noise_model.decision_function(best)):.2f}")
print(
    f"AUC in new people:      {evaluation.auc(ill, noise_model.decision_function(new_people)):.2f}"
)

# %% [markdown]
# The AUC is about 0.9 with nothing to predict, and new people bring it back to chance. To try
# this at full size, build the chapter with `replication build --chapter wang2011 --null`.
#
# ```{solution-end}
# ```
