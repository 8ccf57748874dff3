# %% [markdown]
# # What would give the published lead?
#
# Our rule model does not lead the forest, and the paper's leads by 0.08. What would have to be
# different?
#
# **Aims.** Turn a failed replication into experiments. See what happens to the AUC of a yes/no
# prediction. See how the shape of the truth decides which learner wins.
#
# Either the analyses differ or the data do. We try one change of each kind. Both were chosen after
# seeing the published numbers, so neither is a replication, and neither is a claim about what the
# authors did.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import data_sim
from replication import evaluation
from replication.ledger import Paper, show_figure, show_table
from replication.plots.discrimination import plot_roc
from replication.plots.style import BLUE, GREEN, PUBLISHED, VERMILION

paper = Paper("lin2014")
steps, settings = paper.steps, paper.settings
repeats = steps.paper_splits(settings)

# %% [markdown]
# ## A different analysis: scoring labels
#
# Many libraries return a class, 0 or 1, unless asked for a score. An AUC can still be computed from
# classes, without any warning. But the ROC curve then has a single corner, and
#
# $$\text{AUC} = \frac{\text{sensitivity} + \text{specificity}}{2}.$$

# %% tags=["hide-input"]
forest, _ = steps.held_out(steps.FOREST, steps.DPT1, settings, repeats)
curves = {"Risks": forest["score"], "Labels": forest["label"]}
figure, ax = plt.subplots(figsize=(4.6, 4.2))
plot_roc(ax, {name: evaluation.roc(forest["status"], score) for name, score in curves.items()})
ax.legend(ax.get_legend_handles_labels()[0], curves, loc="lower right")
show_figure(
    figure,
    caption="One forest's test predictions, pooled over the splits, as risks and as 0/1 labels.",
    alt="A smooth ROC curve, and beneath it two straight lines that meet it at one point.",
)

# %% [markdown]
# The same fitted forest loses all the area between the two curves. A latent-trait model written by
# hand gives a continuous risk, so it would not suffer this. We rescore the six comparators on their
# labels, and leave the rule model as it is.

# %%
fair = steps.split_aucs(steps.LEARNERS, steps.DPT1, settings, repeats).mean()
on_labels = steps.split_aucs(steps.LEARNERS, steps.DPT1, settings, repeats, column="label").mean()
on_labels[steps.RULES] = fair[steps.RULES]

# %% [markdown]
# ## Different data: risk in bands
#
# Now keep the analysis fair and change the truth. Let risk be high when two-hour glucose, FPIR or ICA
# lies in the *middle* of its range, and low on both sides. A straight line cannot describe that, but
# a rule with two cut-offs can. Nothing in the paper suggests such bands; we plant them. The result is a
# mean over five new cohorts (20 at `full` effort), with three splits of each.

# %%
cohorts = range(settings.by_effort(quick=1, standard=5, full=20))
banded = [steps.another_cohort(settings, k, 'markers.acting="bands"') for k in cohorts]
in_bands = pd.concat(steps.split_aucs(steps.LEARNERS, steps.DPT1, s, 3) for s in banded).mean()

published = {name: paper.published(f"auc_{claim}") for name, claim in steps.CLAIMS.items()}
results = pd.DataFrame(
    {
        "Published": published,
        "Fair": fair,
        "Comparators on labels": on_labels,
        "Risk in bands": in_bands,
    }
)
lead = results.loc[steps.RULES] - results.loc[steps.FOREST]
show_table(
    pd.concat([results, lead.to_frame("Lead over the forest").T]).rename_axis("Learner"),
    caption="Mean test AUC as published, in our fair comparison, and in the two experiments.",
)

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 3, figsize=(9, 3.4), sharex=True, sharey=True)
for ax, name, colour in zip(axes, results.columns[1:], [BLUE, VERMILION, GREEN], strict=True):
    ax.hlines(results.index, results["Published"], results[name], color="0.8")
    ax.plot(results["Published"], results.index, "D", color=PUBLISHED, markersize=5)
    ax.plot(results[name], results.index, "o", color=colour)
    ax.set(title=name, xlabel="Mean test AUC")
axes[0].invert_yaxis()
show_figure(
    figure,
    caption="Ours (circles) against the published AUCs (diamonds). Short lines mean a close pattern.",
    alt="Three panels of seven learners. The gaps to the published values are long in the fair "
    "comparison and shorter in the two experiments.",
)

# %% [markdown]
# Scoring labels moves every comparator down, and opens a lead over the forest of about the published
# size. Bands pull logistic regression and the SVMs down to about their published level or below. But
# they give the rule model at most a small lead over the forest, which can use two cut-offs as well.
#
# So of these two, only a difference in scoring yields the whole lead. That does not show that it happened.
# Comparators that were tuned for accuracy, left unscaled or given only complete records could lose ground
# too, and the real DPT-1 may have a structure that we have not imagined. The paper's text cannot tell
# these apart.
#
# ## Exercises
#
# ```{exercise}
# :label: lin-labels-for-all
# Score the rule model on its labels as well. Does a lead remain?
# ```
#
# ```{solution-start} lin-labels-for-all
# :class: dropdown
# ```

# %%
both = steps.split_aucs([steps.RULES, steps.FOREST], steps.DPT1, settings, repeats, column="label")
show_table(both.mean().to_frame("AUC"), caption="Both learners scored on labels.")

# %% [markdown]
# Little or none. The lead came from scoring the two in different ways.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: lin-ceiling
# Only a simulation knows the true risk. What AUC does it have, and why is that less than 1?
# ```
#
# ```{solution-start} lin-ceiling
# :class: dropdown
# ```

# %%
markers, people = steps.dpt1(settings)
truth = data_sim.load("lin2014", settings).design.markers  # for teaching: no analysis may see this
true_risk = truth.risk(markers.fillna(markers.median()))
print(f"AUC of the true rules: {evaluation.auc(people['status'], true_risk):.3f}")

# %% [markdown]
# Onset is a matter of chance even at a known risk, and some people at high risk left the study early.
# The gap between this ceiling and our learners is mostly the cost of having to learn the rules from
# 284 people.
#
# ```{solution-end}
# ```
