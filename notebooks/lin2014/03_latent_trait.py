# %% [markdown]
# # One trait behind ten rules
#
# A person meets some rules and not others. How do ten answers become one risk?
#
# **Aims.** Fit an item response model by Markov chain Monte Carlo (MCMC) and check the chains. Read
# response and information curves. See why a person's own outcome must stay out of their risk.
#
# The paper borrows from the theory of exams. A pupil's ability is hidden, and each question is a
# noisy sign of it. Here the hidden *trait* $\theta$ is the severity of the disease, and the questions,
# or *items*, are the rules. The two-parameter logistic model says
#
# $$\operatorname{logit} P(\text{rule } k \text{ is met} \mid \theta) = a_k(\theta - b_k),
# \qquad \operatorname{logit} P(\text{onset} \mid \theta) = c_0 + c_1\theta .$$
#
# The *difficulty* $b_k$ is the severity at which half of people meet the rule. The *slope* $a_k$ says
# how sharply the rule divides people there, and is negative for a rule that marks low risk. Given
# $\theta$, the rules and the onset are taken to be independent.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy.special import expit

from replication import evaluation
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.models.latent_trait import LatentTraitClassifier
from replication.plots.explorer import Curve, Panel, Slider, show_explorer
from replication.plots.style import BLUE, GREY, VERMILION
from replication.plots.workflow import Box, plot_workflow

paper = Paper("lin2014")
steps, settings = paper.steps, paper.settings

# %% tags=["hide-input"]
rules = {"Rule 1": 0, "Rule 2": 1, "…": 2, "Rule 10": 3}
boxes = {name: Box(name, column, 1.5, "data", width=0.7) for name, column in rules.items()}
boxes["trait"] = Box("Severity θ\n(hidden)", 1.5, 0, width=1.1)
boxes["onset"] = Box("Onset of\ndiabetes", 4.4, 0, "result", width=1.1)
boxes["other"] = Box("Other predictors\n(none is used)", 4.4, 1.5, "data", width=1.3)
arrows = [("trait", name, "C1") for name in rules] + [("trait", "onset", "C2"), ("other", "onset")]
figure, ax = plt.subplots(figsize=(7, 2.8))
plot_workflow(ax, boxes, arrows)
paper.figure(
    "fig1",
    figure,
    caption="The model. Part C1 links severity to each rule, and part C2 links it to onset.",
    alt="A diagram with arrows from a hidden severity to each of ten rules and to the onset of diabetes.",
)

# %% [markdown]
# ## Fitting it
#
# A hidden trait has no units and no direction. Doubling $\theta$ and each difficulty while halving
# the slopes would fit equally well, and so would turning it upside down. The paper's text does not say
# how it settles this. We make $\theta$ standard normal, and point it so that $c_1$ is positive.
#
# The paper's priors are in its appendix, which we lack. Ours are normal around zero, with a standard
# deviation of 2 for slopes and 3 for the intercepts $-a_k b_k$ and $c_0$.
#
# MCMC takes a random walk that visits parameter values in proportion to their posterior probability.
# As in the paper, a chain has 25,000 draws and the first 5,000 are discarded. Our sampler averages over
# each person's $\theta$ numerically, so it moves through 22 parameters rather than 378.

# %%
show_source(steps.trait_model)
model = steps.trait_model(settings)
summary = model.summary()

# %% tags=["hide-input"]
slopes = summary.loc["slope"].rename_axis("Item")
slopes.insert(4, "difficulty", pd.Series(model.difficulties_, model.feature_names_in_))
names = ["Slope", "SD", "2.5%", "97.5%", "Difficulty", "R-hat", "Effective draws"]
show_table(
    slopes.set_axis(names, axis=1),
    caption="Each item's slope, from four chains. The outcome's slope is c1.",
    formats=dict.fromkeys(names[:5], "{:.2f}") | {"Effective draws": "{:,.0f}"},
)
print(f"Of all parameters: largest R-hat {summary['r_hat'].max():.3f}, ", end="")
print(f"fewest effective draws {summary['ess'].min():,.0f}")

# %% [markdown]
# *R-hat* compares chains that began in different places, and should be below 1.01. The *effective*
# number of draws is how many independent ones would be as informative; a few hundred are enough for a
# mean. The slowest parameter is the one to look at.

# %% tags=["hide-input"]
slowest = summary["ess"].argmin()
label = " of ".join(summary.index[slowest]).capitalize()
figure, (trace, density) = plt.subplots(1, 2, figsize=(8, 3), sharey=True, width_ratios=[3, 1])
for number, chain in enumerate(model.draws_[:, :, slowest], start=1):
    trace.plot(np.arange(len(chain))[::40], chain[::40], linewidth=0.6, label=f"Chain {number}")
    sns.kdeplot(y=chain[::5], ax=density)
trace.set(xlabel="Draw after warm-up (every 40th is shown)", ylabel=label)
trace.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
show_figure(
    figure,
    caption="The four chains for the parameter with the fewest effective draws.",
    alt="Four overlapping traces with no trend, and their four nearly identical densities.",
)

# %% [markdown]
# ## What each rule says about severity
#
# A rule's *response curve* is the chance of meeting it at each severity.


# %% tags=["hide-input"]
def plot_items(curves, ylabel):
    figure, axes = plt.subplots(2, 5, figsize=(10, 4.4), sharex=True, sharey=True)
    for ax, name, slope in zip(axes.flat, curves, model.slopes_, strict=False):
        ax.plot(curves, color=GREY, alpha=0.25, linewidth=0.7)
        ax.plot(curves[name], color=VERMILION if slope > 0 else BLUE, linewidth=2)
        ax.set_title(f"{name}: {'higher' if slope > 0 else 'lower'} risk")
    figure.supxlabel("Severity θ (standard deviations)", fontsize="medium")
    figure.supylabel(ylabel, fontsize="medium")
    return figure


severity = np.linspace(-3, 3, 121)
paper.figure(
    "fig3",
    plot_items(model.response_curves(severity), "Probability that the rule is met"),
    caption="Item response curves at the posterior means. Each panel has the other rules in grey.",
    alt="Ten S-shaped curves. Some rise with severity and the others fall.",
)

# %% [markdown]
# The model is not given the signs of the lasso weights. It sorts the rules into rising and falling
# curves by which are met together, and with onset. A curve that rises far to the right belongs to a rule that only the most advanced
# cases meet.
#
# A rule says most about people near its difficulty, where the answer is in doubt. With $P_k(\theta)$
# for its response curve, its *information* is $a_k^2 P_k (1 - P_k)$. Try it on one imaginary rule.
# The size of the slope is also called the rule's *discrimination*.


# %% tags=["hide-input"]
def one_item(slope, difficulty):
    chance = expit(slope * (severity - difficulty))
    curves = [Curve(severity, chance), Curve(severity, slope**2 * chance * (1 - chance), panel=1)]
    return curves, {"Chance at average severity": f"{expit(-slope * difficulty):.3f}"}


show_explorer(
    one_item,
    [
        Slider("Discrimination", np.arange(0.5, 4.1, 0.5), start=2),
        Slider("Difficulty", np.arange(-2, 2.1, 0.5), start=5),
    ],
    [
        Panel("Severity θ", "Probability that the rule is met", xlim=(-3, 3)),
        Panel("Severity θ", "Information", xlim=(-3, 3), ylim=(0, 4)),
    ],
    caption="One rule. Difficulty moves both curves; discrimination steepens the first and "
    "makes the second taller and narrower.",
    alt="An S-shaped response curve beside a bell-shaped information curve, which peaks where "
    "the first crosses one half.",
)

# %% [markdown]
# Here are the information curves of our ten rules.

# %%
information = model.information_curves(severity)
paper.figure(
    "fig4",
    plot_items(information, "Information"),
    caption="Item information curves. A steep rule is very informative over a narrow range.",
    alt="Ten bell-shaped curves of different heights, most of them peaking near the middle.",
)

# %% [markdown]
# As in the paper, the rules cover the middle of the range and say little about either end. That is
# partly built in: the importance of a rule is greatest when about half of people meet it.
#
# Read tall peaks with care. Two rules that share a condition are met together for that reason alone.
# The model assumes that only severity links them, so it gives both a steep slope and counts the same
# evidence twice.
#
# ## From rules to risk
#
# Outcomes help to estimate the curves. But to predict for a person, the model infers $\theta$ from
# their rules alone, and averages the risk of onset over what $\theta$ might be. `predict_proba` is
# never given an outcome.
#
# The next page fits this model a hundred times. There we take the posterior's peak, or *mode*, in
# place of its mean, which needs no chain. First we check that the shortcut ranks people alike.

# %%
markers, status = steps.data_set(steps.DPT1, settings)
rows = []
for train, test in steps.splits(status, settings, 5):
    met = steps.rule_finder(settings).fit(markers.iloc[train], status[train]).transform(markers)
    fits = [LatentTraitClassifier(draws=2_500, warmup=500, chains=2), LatentTraitClassifier("mode")]
    chain, mode = (f.fit(met[train], status[train]).predict_proba(met[test])[:, 1] for f in fits)
    aucs = [evaluation.auc(status[test], risk) for risk in (chain, mode)]
    rows.append([*aucs, np.abs(chain - mode).max()])
show_table(
    pd.DataFrame(rows, columns=["AUC, MCMC", "AUC, mode", "Largest difference in risk"]),
    caption="Posterior means against the posterior mode, in the test sets of five splits.",
)

# %% [markdown]
# The two AUCs differ far less than one split differs from the next. At `full` effort every split uses
# MCMC.
#
# ## Exercises
#
# ```{exercise}
# :label: lin-precision
# Information adds over items, and the standard error of a person's $\theta$ from the rules alone is
# about one over the square root of the total. For whom is severity measured well?
# ```
#
# ```{solution-start} lin-precision
# :class: dropdown
# ```

# %%
total = model.information_curves([-2, -1, 0, 1, 2]).sum(axis=1).rename_axis("Severity")
show_table((total**-0.5).to_frame("Standard error"), caption="Precision along the trait.")

# %% [markdown]
# For people near the middle. Those at an end give the same answer to almost every rule, so the rules
# cannot tell them apart.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: lin-weighted-sum
# Give each person the sum of the slopes of the rules that they meet. How does that points score rank
# people, compared with the model's risk?
# ```
#
# ```{solution-start} lin-weighted-sum
# :class: dropdown
# ```

# %%
met = steps.rule_finder(settings).fit_transform(markers, status)
met = pd.DataFrame(met, columns=model.feature_names_in_)
points, risk = met @ model.slopes_, pd.Series(model.predict_proba(met)[:, 1])
print(f"Rank correlation: {points.corr(risk, method='spearman'):.4f}")

# %% [markdown]
# Exactly alike. In this model the answers bear on $\theta$ only through $\sum_k a_k r_k$, so it is a
# points score that can be added up on paper. Its weights mostly reflect how well each rule agrees with
# the other rules, since the outcome is only one item in eleven.
#
# ```{solution-end}
# ```
