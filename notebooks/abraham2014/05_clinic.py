# %% [markdown]
# # From an AUC to a clinic
#
# A patient has a high score. How likely is it that they have celiac disease?
#
# **Aims.** Get predictive values from case-control data. See how they depend on prevalence. Choose
# one threshold to rule the disease out and another to rule it in.
#
# The AUC does not answer the patient's question. In these cohorts more than a third of the people
# are cases. In the population 1% are, among people with suggestive symptoms about 3%, and among
# close relatives of patients about 10%.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from replication import evaluation
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots.series import line_styles
from replication.plots.style import CASE, CONTROL, GREY
from replication.runtime import random_stream

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings
PREVALENCES = (0.01, 0.03, 0.1, 0.2)

# %% [markdown]
# ## The scores
#
# The paper pools the Finnish, Dutch and Italian cohorts, and scores them with the UK2 model. A
# fifth of these people are Italian, so the HLA effects that we enlarged there flatter this page a
# little.

# %%
people = steps.external_scores(settings, "combined")
status, score = people["status"], people["score"]

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), sharex=True)
for value, label, colour, line in [(0, "Controls", CONTROL, "-"), (1, "Cases", CASE, "--")]:
    sns.kdeplot(
        x=score[status == value],
        fill=True,
        color=colour,
        linestyle=line,
        label=label,
        warn_singular=False,
        ax=left,
    )
left.set(xlabel="Score", title="a  Scores by status")
left.legend(handles=left.collections)
for (label, prevalence), style in zip(
    {"The pooled sample": status.mean(), "A population with 1% ill": 0.01}.items(),
    line_styles(),
    strict=False,
):
    table = evaluation.screening_table(status, score, prevalence)
    right.plot(table["threshold"], 100 * table["positive"], label=label, **style)
right.set(xlabel="Threshold", ylabel="People at or above it (%)", title="b  People flagged")
right.legend()
paper.figure(
    "fig4",
    fig,
    caption="The UK2 score in the combined Finnish, Dutch and Italian cohorts.",
    alt="Lumpy densities of the score, with cases to the right of controls, and the falling share of people above each threshold.",
)

# %% [markdown]
# The lumps are HLA genotypes, chiefly the number of copies of DQ2.5. The other SNPs blur them.
#
# ## Predictive values
#
# Flag everyone at or above a threshold. The *positive predictive value* (PPV) is the share of
# flagged people who are ill. At prevalence $K$, Bayes' rule gives
#
# $$
# \text{PPV} = \frac{\text{sensitivity} \times K}{\text{sensitivity} \times K + (1 - \text{specificity}) \times (1 - K)}.
# $$
#
# The *negative predictive value* (NPV) is the share of unflagged people who are healthy.
#
# For its figures the paper makes each prevalence directly. It keeps the controls, draws just
# enough cases and measures the PPV, in 50 such *down-samples*. We do the same, and plot the means.

# %%
show_source(steps.down_sample, steps.predictive_curve)

# %%
rng = random_stream(settings.seed, "down-samples")
sensitivities = np.arange(2, 21) / 20
samples = pd.concat(
    steps.predictive_curve(steps.down_sample(people, prevalence, rng), sensitivities).assign(
        prevalence=prevalence, repeat=repeat
    )
    for prevalence in PREVALENCES
    for repeat in range(50)
)
means = samples.groupby(["prevalence", "sensitivity"]).mean()

# %% tags=["hide-input"]
fig, (left, middle, right) = plt.subplots(1, 3, figsize=(10, 3.6))
for prevalence, style in zip(PREVALENCES, line_styles(), strict=False):
    curve = means.loc[prevalence]
    left.plot(100 * curve.index, 100 * curve["ppv"], **style)
    middle.plot(100 * curve.index, 100 * curve["npv"], label=f"{prevalence:.0%}", **style)
left.set(xlabel="Sensitivity (%)", ylabel="PPV (%)", ylim=(0, 100), title="a  PPV")
middle.set(xlabel="Sensitivity (%)", ylabel="NPV (%)", title="a (continued)  NPV")
middle.legend(title="Prevalence")
aucs = samples.groupby(["prevalence", "repeat"])["auc"].first().unstack(0)
right.boxplot(
    aucs, tick_labels=[f"{prevalence:.0%}" for prevalence in aucs], medianprops={"color": "black"}
)
right.set(xlabel="Prevalence", ylabel="AUC", title="b  AUC")
paper.figure(
    "fig5",
    fig,
    caption="a: Predictive values, averaged over 50 down-samples at each prevalence. b: The AUCs of those down-samples.",
    alt="PPV falls with sensitivity and rises with prevalence, NPV does the opposite, and the AUC has the same centre at every prevalence.",
)

# %% [markdown]
# The same score has a PPV several times higher at 10% than at 1%. Its AUC does not change, and only
# grows noisier when there are few cases. The NPV looks excellent at 1%, but calling everyone
# healthy would already give 99%.

# %%
ppv = means["ppv"]
paper.compare(
    {
        "ppv_1_percent": ppv[0.01, 0.2],
        "ppv_1_percent_85": ppv[0.01, 0.85],
        "ppv_3_percent": ppv[0.03, 0.2],
        "ppv_10_percent": ppv[0.1, 0.2],
        "ppv_10_percent_60": ppv[0.1, 0.6],
        "ppv_10_percent_80": ppv[0.1, 0.8],
        "auc_down_sampled": aucs.mean().min(),
    }
)

# %% [markdown]
# ## False alarms for each true case
#
# If every flagged person has an endoscopy, $(1 - \text{PPV}) / \text{PPV}$ is the number of healthy
# people examined for each patient found.

# %%
odds = means["false_per_true"]

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6.5, 4))
for prevalence, style in zip(PREVALENCES, line_styles(), strict=False):
    ax.plot(100 * sensitivities, odds[prevalence], label=f"{prevalence:.0%}", **style)
ax.axhline(1, color=GREY, linewidth=0.7)
ax.set(yscale="log", xlabel="Sensitivity (%)", ylabel="Healthy people flagged for each true case")
ax.yaxis.set_major_formatter("{x:g}")
ax.legend(title="Prevalence", loc="center left", bbox_to_anchor=(1, 0.5))
paper.figure(
    "fig6",
    fig,
    caption="False alarms for each true case, averaged over the down-samples. Below the grey line, most flagged people are ill.",
    alt="Four rising curves on a logarithmic axis, highest at 1% prevalence and lowest at 20%.",
)


# %%
def sensitivity_at_even_odds(prevalence):
    table = evaluation.screening_table(status, score, prevalence)
    return np.max(table["sensitivity"][table["ppv"] >= 0.5].to_numpy(), initial=0)


paper.compare(
    {f"odds_{100 * k:.0f}_percent": odds[k, 0.2] for k in (0.01, 0.1, 0.2)}
    | {f"even_odds_{100 * k:.0f}_percent": sensitivity_at_even_odds(k) for k in (0.1, 0.2)}
)

# %% [markdown]
# ## A PPV of 18%, and odds of 7 to 1?
#
# At 1% prevalence and 20% sensitivity the paper reports both. Yet a PPV of 18% means odds of 4.6 to
# 1, and odds of 7 to 1 mean a PPV of 12.5%. Neither need be a mistake.
#
# A down-sample at 1% has only 32 cases, so the threshold is the score of its seventh-highest case,
# and jumps about. The PPV is $1 / (1 + \text{odds})$, a convex function, so its average is larger
# than the PPV at the average odds. The draws with few false alarms pull it up.
#
# To see whether that is enough, take an idealised score, normal in cases and in controls. Set the
# gap between them so that its true odds are 6 to 1, between the two reports, and down-sample it
# many times.

# %%
from scipy.stats import norm

controls, cases, true_odds = 3215, 32, 6
gap = norm.isf(true_odds * 0.2 * 0.01 / 0.99) - norm.isf(0.2)
seventh = np.sort(rng.normal(gap, 1, (20_000, cases)))[:, -7]
ideal_odds = rng.binomial(controls, norm.sf(seventh)) / 7
ours = samples.query("prevalence == 0.01 and sensitivity == 0.2")["false_per_true"]
rows = {
    label: {
        "Mean odds": draws.mean(),
        "PPV at the mean odds": 1 / (1 + draws.mean()),
        "Mean PPV": (1 / (1 + draws)).mean(),
    }
    for label, draws in {"Idealised": ideal_odds, "Ours": ours}.items()
}

# %% tags=["hide-input"]
show_table(
    pd.DataFrame(rows).T.rename_axis("Score"),
    caption="Two ways of averaging the same down-samples, at 1% prevalence and 20% sensitivity.",
    formats={"Mean odds": "{:.1f}", "PPV at the mean odds": "{:.1%}", "Mean PPV": "{:.1%}"},
)

# %% [markdown]
# One set of down-samples gives both a mean PPV near 18% and mean odds near 7. The paper does not
# say how it averaged, so this is a possible explanation and no more. Bayes' rule on all the cases
# avoids the trouble, and we use it from here on.
#
# ## Why the top of our score is blunter
#
# Our AUC is as high as the paper's, yet at 20% sensitivity our PPV tends to be lower. That PPV
# depends only on the far tail of the score, and so on how well the score picks out the riskiest
# genotypes, DQ2.5/DQ2.5 and DQ2.5/DQ2.2. An additive score must give DQ2.2 one weight, whatever
# lies beside it.
#
# As an experiment, score the same people with a model that knows the pairs. The table also shows
# how much the SVM owes to the Italians, whose HLA effects we enlarged.

# %%
parts = steps.hla_scores(settings, "DQ genotype + 57 SNPs", ("finn", "nl", "it"))
untuned = people.drop(parts["it"].index, errors="ignore")
scores = {
    "SVM on all SNPs": people,
    "The same, without Italy": untuned,
    "DQ genotype + 57 SNPs": pd.concat(parts.values()).loc[people.index],
}
rows = {}
for label, scored in scores.items():
    top = steps.predictive_curve(scored, np.array([0.2])).iloc[0]
    rows[label] = {"AUC": top["auc"], "Controls flagged": top["controls_above"]} | {
        f"PPV at {k:.0%}": evaluation.predictive_values(0.2, top["specificity"], k)[0]
        for k in (0.01, 0.1)
    }

# %% tags=["hide-input"]
show_table(
    pd.DataFrame(rows).T.rename_axis("Score"),
    caption="Predictive values at 20% sensitivity, by Bayes' rule.",
    formats={
        "AUC": "{:.3f}",
        "Controls flagged": "{:.0f}",
        "PPV at 1%": "{:.1%}",
        "PPV at 10%": "{:.1%}",
    },
)

# %% [markdown]
# Knowing the pairs sharpens the top of the score. A real array, with many more SNPs that mark
# haplotypes, may let an additive model do some of the same. Chance is a rival explanation: each of
# these PPVs rests on a few dozen controls, in the paper as here.
#
# ## Choosing a threshold
#
# A clinic does not know who is ill, so it sets a threshold by the share of people that it will
# flag.

# %%
SHARES = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)
grid = pd.concat(
    {
        k: evaluation.screening_table(status, score, k, top=SHARES).set_axis(SHARES)
        for k in PREVALENCES
    },
    names=["Prevalence", "Flagged"],
)

# %% tags=["hide-input"]
names = {
    "threshold": "Threshold",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "ppv": "PPV",
    "npv": "NPV",
    "false_per_true": "False per true",
}
formats = dict.fromkeys(["Prevalence", "Flagged"], "{:.0%}") | dict.fromkeys(
    names.values(), "{:.1%}"
)
paper.table(
    "tableS2",
    grid[list(names)].rename(columns=names).reset_index(),
    caption="The score as a test, by Bayes' rule. Our copy of the paper lacks this table.",
    formats=formats | {"Threshold": "{:.2f}", "NPV": "{:.2%}", "False per true": "{:.1f}"},
)

# %% [markdown]
# The paper draws two uses from such a table. In people at average risk, a generous threshold rules
# the disease out. In people at raised risk, the score decides who is examined further, with a
# strict threshold or a lax one. The paper's text gives only the first threshold, so the others are
# our choice.

# %%
scenarios = {
    "Rule out\n1% ill, 15% flagged": (0.01, 0.15),
    "Symptoms, strict\n3% ill, 2% flagged": (0.03, 0.02),
    "Symptoms, lax\n3% ill, 30% flagged": (0.03, 0.3),
    "Relatives, strict\n10% ill, 5% flagged": (0.1, 0.05),
    "Relatives, lax\n10% ill, 40% flagged": (0.1, 0.4),
}
chosen = grid.loc[list(scenarios.values())].reset_index().set_axis(list(scenarios))
found = 1000 * chosen["Prevalence"] * chosen["sensitivity"]

# %% tags=["hide-input"]
outcomes = {
    "Cases found": (found, CASE),
    "Cases missed": (1000 * chosen["Prevalence"] - found, GREY),
    "Healthy people flagged": (1000 * chosen["positive"] - found, CONTROL),
}
fig, axes = plt.subplots(1, 3, figsize=(9.5, 3.8), sharey=True)
for ax, (title, (counts, colour)) in zip(axes, outcomes.items(), strict=False):
    ax.bar_label(ax.barh(counts.index, counts, color=colour), fmt="{:.0f}", padding=2)
    ax.set(title=title, xlabel="Of 1,000 people tested", xlim=(0, 400))
axes[0].invert_yaxis()
paper.figure(
    "fig7",
    fig,
    caption="What five uses of the score would do to 1,000 people.",
    alt="Bars of cases found, cases missed and healthy people flagged in five scenarios. Lax thresholds miss few cases and flag hundreds of healthy people.",
)

# %%
rule_out = grid.loc[(0.01, 0.15)]
paper.compare({"npv_rule_out": rule_out["npv"], "ppv_rule_out": rule_out["ppv"]})

check = evaluation.screening_table(untuned["status"], untuned["score"], 0.01, top=[0.15]).iloc[0]
print(f"Without the Italians, whose effects we tuned: NPV {check['npv']:.4f}, PPV {check['ppv']:.1%}")

# %% [markdown]
# Look at the first row. An NPV above 99.5% sounds like certainty, and still a good share of the
# cases are missed.
#
# These figures assume that the healthy people in each setting resemble our controls. Healthy
# relatives of patients do not: they carry DQ2.5 far more often, so the score would flag more of
# them than shown.
#
# ## Exercises
#
# ```{exercise}
# :label: abraham-rule-out
# The paper calls an NPV of 99.6% comparable to HLA typing. At 1% prevalence, what share of the
# cases does each test miss? How many people must the score flag to miss no more than HLA typing
# does?
# ```
#
# ```{solution-start} abraham-rule-out
# :class: dropdown
# ```

# %%
typed = steps.study(settings).cohort("combined").people.loc[people.index, "DQ"]
carrier = (steps.hla_classes(typed) != "Low").astype(int)
hla = evaluation.screening_table(status, carrier, 0.01, thresholds=[1]).iloc[0]
every = evaluation.screening_table(status, score, 0.01)
matched = every[every["sensitivity"] >= hla["sensitivity"]].iloc[0]
for label, test in {
    "HLA typing": hla,
    "Score, 15%": grid.loc[(0.01, 0.15)],
    "Score, matched": matched,
}.items():
    print(
        f"{label}: flags {test['positive']:.0%}, misses {1 - test['sensitivity']:.0%} of cases, NPV {test['npv']:.2%}"
    )

# %% [markdown]
# NPVs that look alike hide very different numbers of missed cases. To rule out as safely as HLA
# typing, the score must flag a large part of the population too.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-even-odds
# A clinic will do at most one needless endoscopy for each useful one. Draw the share of cases that
# it finds against the prevalence among its patients.
# ```
#
# ```{solution-start} abraham-even-odds
# :class: dropdown
# ```

# %%
prevalences = np.linspace(0.01, 0.4, 40)
fig, ax = plt.subplots(figsize=(6, 3.2))
ax.plot(100 * prevalences, [100 * sensitivity_at_even_odds(k) for k in prevalences])
ax.set(xlabel="Prevalence (%)", ylabel="Cases found (%)", ylim=(0, 100))
show_figure(
    fig,
    caption="The best sensitivity with a PPV of at least 50%.",
    alt="A curve that rises from near zero at 1% prevalence to most of the cases at 40%.",
)

# %% [markdown]
# In the general population it finds almost nobody. The score earns its keep only after symptoms or
# family history have raised the prevalence.
#
# ```{solution-end}
# ```
