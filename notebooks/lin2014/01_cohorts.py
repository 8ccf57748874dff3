# %% [markdown]
# # The relatives and their markers
#
# Who was studied, what was measured, and how much of our simulated cohort comes from the paper?
#
# **Aims.** Meet the markers of early type 1 diabetes. See why they are awkward for a linear model.
# Tell apart the inputs that are printed, borrowed, assumed and calibrated.
#
# In type 1 diabetes the immune system destroys the cells that make insulin. Autoantibodies show that
# the attack has begun, often years before diagnosis, and tests of metabolism show how much capacity
# is left. DPT-1 enrolled antibody-positive relatives of patients in two prevention trials, one of
# oral and one of injected (parenteral) insulin. The paper pools the two untreated arms.
#
# | Columns | What they measure |
# |---|---|
# | `ica`, `iaa`, `miaa`, `gad`, `ica512` | Autoantibodies against islet cells, insulin (two assays) and two islet proteins |
# | `ivgtt_glucose`, `ogtt_glucose` | Fasting glucose (mg/dL) before an intravenous and an oral glucose tolerance test |
# | `glucose_2h`, `hba1c` | Glucose two hours after the oral dose, and its average over months (%) |
# | `insulin`, `homa_ir` | Fasting insulin (mU/L), and insulin resistance: insulin × glucose / 405 |
# | `fpir` | First-phase insulin response (mU/L): the burst just after intravenous glucose |
# | `cpeptide_0` to `cpeptide_120` | C-peptide (ng/mL), which is released with insulin, by minutes after the oral dose |
# | `cpeptide_early`, `_peak`, `_peak_time`, `_auc` | That curve's rise by 30 minutes, its top, the time of the top, and its area |

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

import data_sim
from replication import evaluation
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots.style import CASE, CONTROL

paper = Paper("lin2014")
study = data_sim.load("lin2014", paper.settings)
cohort = study.cohort("dpt1")
markers, people = cohort.predictors, cohort.people

# %% [markdown]
# ## The cohort at entry
#
# Our copy of the paper has lost Table 1, so ours has nothing to be compared with. Only the sizes can
# be checked.


# %% tags=["hide-input"]
def mean_and_sd(values):
    decimals = 0 if values.mean() > 50 else 1 if values.mean() > 10 else 2
    return f"{values.mean():,.{decimals}f} ({values.std():,.{decimals}f})"


def describe(group):
    mean_sd = markers.loc[group.index].apply(mean_and_sd)
    counts = pd.Series({"People": len(group), "Onsets": group["status"].sum()})
    return pd.concat([counts, mean_sd])


arms = dict(list(people.groupby("cohort", observed=True)))
table1 = pd.DataFrame({"Oral": describe(arms["oral"]), "Parenteral": describe(arms["parenteral"])})
table1["Both"] = describe(people)
table1["Missing"] = markers.isna().mean()
paper.table(
    "table1",
    table1.rename_axis("Marker"),
    caption="The simulated relatives at entry: mean (standard deviation).",
    formats={"Missing": "{:.0%}"},
)
paper.compare({"people": len(people)} | {f"people_{arm}": len(arms[arm]) for arm in arms})

# %% [markdown]
# An antibody's standard deviation is larger than its mean, which for a positive quantity means a
# long right tail. The markers also overlap: nine of them describe one C-peptide curve.

# %% tags=["hide-input"]
figure, axes = plt.subplot_mosaic("AB;CC", figsize=(7.5, 8.2), height_ratios=[1, 2.5])
outcome = people["status"].map({0: "No onset seen", 1: "Onset"}).rename("Outcome")
look = {"hue": outcome, "palette": {"No onset seen": CONTROL, "Onset": CASE}, "element": "step"}
sns.histplot(x=markers["iaa"], log_scale=True, ax=axes["A"], legend=False, **look)
sns.histplot(x=markers["fpir"], ax=axes["B"], **look)
axes["A"].set(xlabel="Insulin autoantibodies\n(nU/mL, log scale)", ylabel="People")
axes["B"].set(xlabel="First-phase insulin response\n(mU/L)", ylabel="People")
scale = {"vmin": -1, "vmax": 1, "cmap": "RdBu_r", "cbar_kws": {"label": "Rank correlation"}}
sns.heatmap(markers.corr("spearman"), xticklabels=True, yticklabels=True, ax=axes["C"], **scale)
axes["C"].tick_params(labelsize=9)
show_figure(
    figure,
    caption="Two skewed markers by outcome, and the correlations of all 24.",
    alt="Two histograms in which people with and without onset overlap widely, and a heat map "
    "with a block of strong correlations among the C-peptide markers.",
)

# %% [markdown]
# ## Where the risk comes from
#
# The paper's discussion gives away the cut-offs of seven of its ten rules, in whole or in part, and
# the markers of an eighth. We make those eight the truth. Where the text leaves a direction or a
# cut-off open, we read it from the context or assume it. With $r_k = 1$ for a person who meets rule
# $k$, the odds of having fallen ill by time $t$ are
#
# $$\text{odds}(t) = c\,t^2\exp\Big(s \sum_k d_k r_k\Big),$$
#
# where $d_k$ is $+1$ for a rule that raises risk and $-1$ for one that lowers it. The constant $c$
# gives each arm the number of onsets that its trial reported, and the power of $t$ gives the oral
# trial's yearly rate. The paper prints no effect sizes, so all rules share one strength $s$.
#
# This truth suits the paper's method, because it is made of rules. Risk that rose smoothly with each
# marker would be just as plausible, and would suit logistic regression. Follow-up ends after one to
# seven years, so `status` 0 means only that no onset was seen.

# %% tags=["hide-input"]
inputs = study.inputs()
show_table(
    inputs.groupby(["source", "note"], dropna=False).size().to_frame("Values").drop("calibrated"),
    caption="Where the simulator's inputs came from.",
)
show_table(
    inputs[inputs["source"] == "calibrated"].set_index("parameter")[["value", "claim"]].astype(str),
    caption="The calibrated inputs, and the published number that each was spent on.",
)
paper.download("inputs.csv", inputs.to_csv(index=False))

# %% [markdown]
# Most inputs are assumed: the markers' means, spreads and correlations are plausible, and no more.
# The strength was tuned until the rule model reached the paper's AUC, so reaching it is no
# replication. What can be tested is how the *other* learners fare on the same people.
#
# Two means were tuned to the only *supports* in the text. A rule's support is the share of people who
# meet it. The printed 46.88% and 57.19% are no whole number of people out of 356. They are 150 and
# 183 out of 320, so they may come from nine tenths of the cohort.

# %%
show_source(paper.steps.printed_supports)
rate = arms["oral"]["event"].sum() / arms["oral"]["time"].sum()
paper.compare(paper.steps.printed_supports(markers) | {"yearly_rate_oral": rate})

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: lin-single-markers
# How well does the best single marker predict onset? Rank the markers by their AUC, counting a
# marker that falls with risk as its mirror image.
# ```
#
# ```{solution-start} lin-single-markers
# :class: dropdown
# ```

# %%
aucs = markers.apply(lambda x: evaluation.auc(people["status"][x.notna()], x.dropna()))
best = np.maximum(aucs, 1 - aucs).nlargest(5)
show_table(best.to_frame("AUC"), caption="The five best single markers.")

# %% [markdown]
# Within each real trial the best single markers had AUCs of 0.61 to 0.67, and three together had 0.76
# (Xu and colleagues, 2010 and 2012; PMC2992179 and PMID 22787174). To let the rule model reach 0.82,
# we needed a somewhat stronger signal than those reports suggest.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: lin-complete-cases
# No marker is missing in much more than a tenth of people. How many people would be lost by dropping
# everyone with a missing value?
# ```
#
# ```{solution-start} lin-complete-cases
# :class: dropdown
# ```

# %%
print(f"{markers.isna().any(axis=1).mean():.0%} of people lack at least one marker")

# %% [markdown]
# Small losses add up across markers. Every learner in this chapter therefore fills a gap with the
# marker's median in the training set.
#
# ```{solution-end}
# ```
