# %% [markdown]
# # Twelve known genes
#
# How well do the established risk genes tell cases from controls?
#
# **Aims.** Fit the paper's baseline model, read its "P-Hat", and see why the sensitivity at a fitted
# probability of one half depends on the share of cases in the sample.
#
# The paper's case for searching the whole genome is that the known genes do poorly. It measures
# this with a logistic regression on centre, sex and the twelve genes:
#
# $$\log\frac{\hat P_i}{1 - \hat P_i} = \beta_0 + \beta_{\text{centre}(i)} + \beta_{\text{sex}(i)} + \sum_{j=1}^{12} \beta_j x_{ij}.$$
#
# Here $x_{ij}$ is person $i$'s count of risk alleles at gene $j$, or for DRB1\*15:01 whether they
# carry it at all. The paper calls the fitted probability $\hat P$ *P-Hat*, or the cumulative
# genetic risk, and classifies a person as a case if it is above one half.

# %%
import matplotlib.pyplot as plt
import pandas as pd

from replication import evaluation
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots.discrimination import plot_score_distributions

paper = Paper("wang2011")
steps = paper.steps
show_source(steps.fit, steps.fitted_risk)

# %%
discovery = steps.people(paper.settings, "discovery")
status = discovery["status"]
risk = steps.fitted_risk(discovery, steps.TWELVE_GENES)

quartiles = risk.groupby(status.map({1: "Cases", 0: "Controls"}).rename("Group")).describe()
paper.table(
    "table2",
    quartiles[["25%", "50%", "75%"]].rename(columns={"50%": "Median"}),
    caption="Quartiles of P-Hat under the twelve-gene model, in the discovery set.",
)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6.5, 3.2))
plot_score_distributions(ax, status, risk, xlabel="P-Hat")
ax.axvline(0.5, color="black", linewidth=0.8)
show_figure(
    fig,
    caption="P-Hat under the twelve-gene model. People to the right of the line are classified as "
    "cases.",
    alt="Overlapping histograms. Controls pile up at low P-Hat, and cases spread over the whole "
    "range.",
)

# %% [markdown]
# Most cases fall to the left of the line. So *sensitivity*, the share of cases classified as
# cases, is low, and *specificity*, the share of controls classified as controls, is high.
#
# The paper also reports the Hosmer-Lemeshow test. It sorts people into ten groups by P-Hat and
# compares each group's cases with the number predicted. A small P means a poor fit.

# %%
called = evaluation.classify(status, risk, 0.5)
paper.compare(
    {
        "sensitivity_12_discovery": called.sensitivity,
        "specificity_12_discovery": called.specificity,
        "median_risk_cases_12": quartiles.loc["Cases", "50%"],
        "median_risk_controls_12": quartiles.loc["Controls", "50%"],
        "accuracy_12_discovery": called.accuracy,
        "fit_12_discovery": evaluation.hosmer_lemeshow(status, risk).p,
    }
)

# %% [markdown]
# Nothing was tuned to these numbers. They follow from Table 1 and the literature's odds ratios.
# Some are marked *not informative*, because centre and sex alone would have come as close.
#
# The published accuracy cannot be matched by any cohort. Accuracy is the average of sensitivity
# and specificity, weighted by the numbers of cases and controls, and the paper's own figures give
# $(0.351 \times 2{,}062 + 0.935 \times 6{,}360) / 8{,}422 = 79.2\%$. The printed 63.8% is near
# their unweighted average, 64.3%.
#
# ```{exercise}
# :label: wang-threshold
# About a quarter of the discovery set are cases, so a P-Hat of one half is a high bar. Classify at
# the share of cases instead. What happens to sensitivity and specificity? Has the model improved?
# ```
#
# ```{solution-start} wang-threshold
# :class: dropdown
# ```

# %%
rules = {f"{cut:.2f}": evaluation.classify(status, risk, cut) for cut in [0.5, status.mean()]}
table = pd.DataFrame(
    {cut: {"Sensitivity": c.sensitivity, "Specificity": c.specificity} for cut, c in rules.items()}
)
show_table(table.T.rename_axis("Threshold"), caption="One model at two thresholds.")

# %% [markdown]
# Sensitivity about doubles and specificity falls. The model is the same, and so is its ROC curve:
# we have only moved along it. Sensitivities at one half cannot be compared between samples with
# different shares of cases, such as the discovery and validation sets.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: wang-prevalence
# P-Hat is a probability of being a case *in this sample*. MS affects one person in 1,000. What
# risk in the population corresponds to a P-Hat of 0.9?
# ```
#
# ```{solution-start} wang-prevalence
# :class: dropdown
# ```

# %%
odds = 0.9 / 0.1 * (0.001 / 0.999) / (status.mean() / (1 - status.mean()))
print(f"Risk in the population: {odds / (1 + odds):.1%}")

# %% [markdown]
# Sampling multiplies everyone's odds by the same factor, which we undo. A P-Hat of 0.9 is a risk
# of about 3%, and that is before taking out the part that is due to centre.
#
# ```{solution-end}
# ```
