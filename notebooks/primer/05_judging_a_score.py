# %% [markdown]
# # Judging a score
#
# A paper reports an AUC of 0.85. Should a clinic use the score?
#
# **Aims.** Ask four separate questions of a score: does it rank people, are its risks right, what does
# a positive result mean, and does acting on it do good? Read a Kaplan-Meier curve.
#
# ## Discrimination: does it rank people?
#
# Call everyone above a threshold positive. The **sensitivity** is the share of cases who are positive,
# and the **specificity** is the share of controls who are negative. The **ROC curve** traces the two
# over every threshold, and the AUC is the area under it.
#
# If the score is normal with unit variance in both groups, and the cases' mean is higher by $d$,
#
# $$\text{AUC} = \Phi\left(d / \sqrt{2}\right),$$
#
# where $\Phi$ is the normal distribution function. In that case $e^d$ is the odds ratio for one
# standard deviation (SD) of the score.

# %% tags=["hide-input"]
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.special import expit, logit
from scipy.stats import norm

from replication import evaluation
from replication.ledger import Lesson, show_figure
from replication.plots.explorer import Curve, Panel, Slider, show_explorer
from replication.plots.style import BLACK, CASE, CONTROL, GREEN, GREY
from replication.runtime import random_stream

rng = random_stream(Lesson("primer").settings.seed, "judging")
x = np.linspace(-4, 7, 111)


def roc_view(shift, threshold):
    sensitivity, specificity = norm.sf(threshold - shift), norm.cdf(threshold)
    curves = [
        Curve(x, norm.pdf(x), "Controls", CONTROL),
        Curve(x, norm.pdf(x - shift), "Cases", CASE, "filled"),
        Curve([threshold, threshold], [0, 0.45], "Threshold", BLACK, "dashed"),
        Curve([0, 1], [0, 1], colour=GREY, style="thin", panel=1),
        Curve(norm.sf(x), norm.sf(x - shift), colour=GREEN, panel=1),
        Curve(1 - specificity, sensitivity, colour=BLACK, style="dots", panel=1),
    ]
    return curves, {
        "AUC": f"{norm.cdf(shift / np.sqrt(2)):.3f}",
        "Odds ratio per SD": f"{np.exp(shift):.1f}",
        "Sensitivity": f"{sensitivity:.1%}",
        "Specificity": f"{specificity:.1%}",
    }


show_explorer(
    roc_view,
    [
        Slider("Shift of cases (SD)", np.arange(13) / 4, start=4),
        Slider("Threshold", np.arange(-8, 17) / 4, start=12),
    ],
    [Panel("Score", "Density", (-4, 7), (0, 0.45)), Panel("1 − specificity", "Sensitivity")],
    caption="The threshold moves the dot along the ROC curve. Only a larger shift moves the curve itself.",
    alt="Two bell curves cut by a threshold, and the ROC curve that they give.",
)

# %% [markdown]
# Set the shift to 0.75. The odds double with each SD, which sounds strong, yet the two groups mostly overlap.
#
# ## Predictive values: what does a result mean?
#
# A patient asks a different question: *I am positive, so am I ill?* The answer is the **positive
# predictive value** (PPV), and it depends on the prevalence $K$:
#
# $$\text{PPV} = \frac{K \cdot \text{sensitivity}}{K \cdot \text{sensitivity} + (1-K)(1-\text{specificity})}.$$
#
# The **negative predictive value** (NPV) is likewise the chance that a negative person is healthy.

# %% tags=["hide-input"]
cuts = np.linspace(-2, 4, 61)
SHIFT = np.sqrt(2) * norm.ppf(0.85)


def ppv_view(prevalence, threshold):
    def predictive(cut):
        return evaluation.predictive_values(norm.sf(cut - SHIFT), norm.cdf(cut), prevalence)

    ppv, npv = predictive(threshold)
    curves = [
        Curve(cuts, 100 * predictive(cuts)[0], "PPV", CASE),
        Curve(cuts, 100 * norm.sf(cuts - SHIFT), "Sensitivity", CONTROL, "dashed"),
        Curve(
            [threshold] * 2,
            [100 * ppv, 100 * norm.sf(threshold - SHIFT)],
            colour=BLACK,
            style="dots",
        ),
    ]
    return curves, {
        "PPV": f"{ppv:.1%}",
        "NPV": f"{npv:.2%}",
        "False alarms per case found": f"{(1 - ppv) / ppv:.1f}",
    }


show_explorer(
    ppv_view,
    [
        Slider("Prevalence", [0.001, 0.005, 0.01, 0.03, 0.1, 0.2, 0.5], start=6, format="{:.1%}"),
        Slider("Threshold", np.arange(-8, 17) / 4, start=12),
    ],
    [Panel("Threshold (SD above the controls' mean)", "Percent", (-2, 4), (0, 100))],
    caption="A score with an AUC of 0.85. It starts at the 50% of a case-control study. Slide the prevalence down to 1%.",
    alt="The PPV rises and the sensitivity falls with the threshold. At a low prevalence the PPV stays low.",
)

# %% [markdown]
# At 1%, most positives are false at any threshold that finds a fair share of the cases.
#
# ## Calibration: are its risks right?
#
# A model has good **calibration** if, among people who are told 10%, about 10% fall ill. The AUC cannot
# see this, because it uses only the order of the scores. Here three models rank people identically.

# %%
from replication.plots.calibration import plot_calibration

score = rng.normal(size=20_000)
ill = rng.random(20_000) < expit(-2.6 + score)
models = {
    "Right": expit(-2.6 + score),
    "Overfitted: weights doubled": expit(-2.6 + 2 * score),
    "Intercept from a case-control study": expit(-2.6 + score - logit(ill.mean())),
}

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(5.5, 4.2))
plot_calibration(
    ax, {name: evaluation.calibration_table(ill, risk) for name, risk in models.items()}
)
show_figure(
    figure,
    caption="Observed against predicted risk, in tenths of the predicted risk.",
    alt="One model follows the diagonal. The other two fall well below it at high predicted risks.",
)
print("AUCs:", [round(evaluation.auc(ill, risk), 3) for risk in models.values()])

# %% [markdown]
# A calibrated model follows the diagonal. The overfitted one is too extreme: its high risks are too high.
# The third has the [intercept of a case-control study](02_odds_and_sampling.py), so all its risks are too high.
#
# ## Net benefit: does acting on it do good?
#
# Suppose you would treat at a risk of $t$ or more. You are then willing to treat $(1-t)/t$ healthy people
# for each case. The **net benefit** uses that rate of exchange, among $n$ people:
#
# $$\text{net benefit} = \frac{\text{true positives}}{n} - \frac{\text{false positives}}{n}\cdot\frac{t}{1-t}.$$

# %%
levels = np.linspace(0.01, 0.4, 40)
benefits = {name: evaluation.net_benefit(ill, risk, levels) for name, risk in models.items()}

# %% tags=["hide-input"]
figure, ax = plt.subplots()
for (name, benefit), style in zip(benefits.items(), ["-", "--", "-."], strict=True):
    ax.plot(levels, benefit["model"], style, label=name)
ax.plot(levels, benefit["everyone"], ":", color=GREY, label="Treat everyone")
ax.axhline(0, color=BLACK, lw=0.8, label="Treat nobody")
ax.set(xlabel="Risk at which one would treat", ylabel="Net benefit", ylim=(-0.04, 0.1))
ax.legend()
show_figure(
    figure,
    caption="Decision curves. A model is useful where it beats both treating everyone and treating nobody.",
    alt="The calibrated model has the highest curve. The model with the wrong intercept falls below zero.",
)

# %% [markdown]
# With one and the same AUC, a model can help or harm.
#
# ## When the outcome is a time
#
# In a prospective cohort, some people leave or the study ends before they fall ill. This is
# **censoring**: we know only that they were healthy until then. The **Kaplan-Meier** curve uses each
# person for as long as they were watched. At each onset it multiplies the chance of still being healthy
# by $1 - \text{onsets} / \text{people at risk}$, where those *at risk* are still healthy and still
# watched. One minus that chance is the **cumulative risk**.

# %%
from replication.plots.survival import plot_kaplan_meier

score = rng.normal(size=1500)
onset, last_seen = rng.exponential(1 / (0.02 * np.exp(0.7 * score))), rng.uniform(2, 12, size=1500)
years, event = np.minimum(onset, last_seen), onset <= last_seen
thirds = evaluation.quantile_groups(score, 3, labels=["Low score", "Middle", "High score"])

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7, 4.6))
plot_kaplan_meier(ax, years, event, thirds, xlabel="Years")
show_figure(
    figure,
    caption="Cumulative risk by thirds of a score, with the numbers still at risk.",
    alt="Three rising step curves, steepest for the highest third.",
)
print(f"Log-rank test: p = {evaluation.log_rank(years, event, thirds).p:.1e}")

# %% [markdown]
# The **log-rank test** asks whether the curves differ. The right-hand ends rest on few people, so always
# read the numbers at risk. The method assumes that those who leave are at the same risk as those who stay.
#
# ```{exercise}
# :label: primer-ppv
# A test has 90% sensitivity, for a disease of 0.5% of people. What specificity makes half of its positives true?
# ```
#
# ```{solution-start} primer-ppv
# :class: dropdown
# ```

# %%
specificity = 1 - 0.005 * 0.9 / 0.995  # as many false positives as true ones
print(
    f"Specificity {specificity:.2%} gives a PPV of {evaluation.predictive_values(0.9, specificity, 0.005)[0]:.0%}."
)

# %% [markdown]
# No genetic score for a common disease comes near this. Scores are used to choose whom to watch, not to diagnose.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-censoring
# Estimate the ten-year risk in the cohort above by dividing the onsets seen by the number enrolled.
# Compare it with Kaplan-Meier and with the truth, which `onset` holds.
# ```
#
# ```{solution-start} primer-censoring
# :class: dropdown
# ```

# %%
kaplan_meier = evaluation.kaplan_meier_risks(years, event, pd.Categorical(["all"] * 1500), at=10)[
    "risk"
].iloc[0]
print(
    f"Crude {np.mean(event & (years <= 10)):.1%}, Kaplan-Meier {kaplan_meier:.1%}, truth {np.mean(onset <= 10):.1%}"
)

# %% [markdown]
# The crude figure is too low, because it counts those who left early as if they had stayed healthy for ten years.
#
# ```{solution-end}
# ```
