# %% [markdown]
# # Choosing SNPs inside cross-validation
#
# How many of the top SNPs should a model use, and how much do they add to age, sex and BMI?
#
# **Aims.** Put the ranking inside a pipeline, choose the number of SNPs by cross-validation, and
# compare 18 recipes on a test set.
#
# From the primer: [building a score](../primer/04_building_a_score.py) and [leakage](../primer/06_leakage.py).

# %%
from itertools import product

import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from replication import evaluation
from replication.ledger import Paper, show_source, show_table
from replication.models.selectors import TopVariants
from replication.plots import style
from replication.plots.discrimination import plot_roc

paper = Paper("shigemizu2014")
steps, settings = paper.steps, paper.settings
train, test = steps.split(settings)

# %% [markdown]
# ## Ridge, elastic net and lasso
#
# Each model is a logistic regression on the three clinical factors and the top SNPs. Its weights
# $\beta$, on standardised predictors, minimise
#
# $$ -\frac{1}{n} \log \text{likelihood} + \lambda \sum_j \left( \frac{1-\alpha}{2} \beta_j^2 + \alpha |\beta_j| \right). $$
#
# The penalty $\lambda$ pulls the weights towards zero. With $\alpha = 0$ (*ridge*) they only shrink.
# With $\alpha = 1$ (the *lasso*) the weakest become exactly zero. The *elastic net* lies between.
#
# ## The ranking is part of the model
#
# Cross-validation fits a model to nine tenths of the training set and judges it on the other tenth,
# ten times over. It is honest only if the held-out tenth had no say in the model, and that includes
# which SNPs the model was offered. A scikit-learn pipeline makes this hard to get wrong, because
# `fit` ranks the SNPs from whichever people it is given. Here is one fold.

# %%
recipe = make_pipeline(
    TopVariants("abf", size=10, reference=steps.reference(settings)),
    steps.classifier(settings, alpha=1.0, nested=True),
)
fit, held = next(steps.folds(settings, 10).split(train.y, train.y))
model = clone(recipe).fit(train.X[fit], train.y[fit])
auc = evaluation.auc(train.y[held], model.decision_function(train.X[held]))
print(f"AUC in the first fold: {auc:.4f}")

# %% [markdown]
# The paper needs this for three rankings, with and without the filter, for eleven values of $\alpha$
# and many numbers of SNPs. The shared step below does the same work with less repetition. Genotype
# counts add, so it subtracts the held-out people from the totals and ranks once in each fold.

# %%
show_source(steps.cross_validate)
results = steps.cross_validate(settings)
same = results.query("fold == 0 and ranking == 'abf' and filtered and alpha == 1 and size == 10")
print(f"The same recipe and fold, from the shared step: {same['auc'].item():.4f}")

# %% [markdown]
# ```{note}
# Within each fold, $\lambda$ is chosen by a second cross-validation, on the AUC. To save time,
# standard effort gives that inner loop three folds and four penalties, and stops at 100 SNPs. Full
# effort uses ten inner folds, as the paper does, and goes to 2,000 SNPs, which we infer to be its
# largest model. That takes over an hour of one core.
# ```

# %% tags=["hide-input"]
curves = results[results["alpha"].isin(steps.PENALTY_NAMES)].assign(
    Penalty=lambda rows: rows["alpha"].map(steps.PENALTY_NAMES)
)
baseline = curves.query("size == 0")["auc"].mean()
figure, axes = plt.subplots(2, 3, figsize=(8.5, 5.2), sharex=True, sharey=True)
for ax, (filtered, ranking) in zip(axes.flat, product([False, True], steps.RANKINGS), strict=True):
    shown = curves.query("ranking == @ranking and filtered == @filtered and size > 0")
    sns.lineplot(
        shown,
        x="size",
        y="auc",
        hue="Penalty",
        style="Penalty",
        markers=True,
        errorbar=None,
        legend=ax is axes[0, 0],
        ax=ax,
    )
    ax.axhline(baseline, color=style.GREY, linewidth=0.8)
    ax.set(xscale="log", xlabel="Top SNPs offered", ylabel="Mean AUC in ten folds")
    ax.set_title(steps.RANKINGS[ranking] + (", r² filter" if filtered else ""))
    ax.xaxis.set_major_formatter("{x:g}")
paper.figure(
    "fig3",
    figure,
    caption="Cross-validated AUC by the number of top SNPs. The grey line is the clinical factors alone.",
    alt="Six similar panels. The AUC rises a little above the clinical baseline with the first few SNPs, and falls as many more are added.",
)

# %% [markdown]
# Read the vertical scale first: up to 100 SNPs, the curves span a few hundredths.
# The first SNPs are real and
# help a little. Further down the ranking most are noise, and they do harm. Where the peak falls is
# largely luck: it depends on how many real loci happened to outrank the noise in this sample, and it
# can be as early as one SNP.
#
# Why does the lasso not simply drop them? They were chosen *because* they look good in these nine
# folds, so they also look good to the inner cross-validation that sets $\lambda$. Only the outer
# fold, which took no part in the ranking, sees through them.
#
# ## The test set
#
# Each recipe now takes its best number of SNPs, is fitted to the whole training set, and meets the
# test set.

# %%
show_source(steps.final_model)


def test_roc(model):
    return evaluation.roc(test.y, model.decision_function(test.X))


rows = []
for ranking, filtered, alpha in product(steps.RANKINGS, [False, True], steps.ALPHAS):
    model = steps.final_model(settings, ranking, filtered, alpha)
    rows.append(
        (steps.RANKINGS[ranking], filtered, alpha, len(steps.snps_used(model)), test_roc(model))
    )
models = pd.DataFrame(rows, columns=["Ranking", "r² filter", "alpha", "SNPs used", "roc"])
clinical = {
    alpha: test_roc(steps.final_model(settings, alpha=alpha, size=0))
    for alpha in steps.PENALTY_NAMES
}

# %% tags=["hide-input"]
table = models[models["alpha"].isin(steps.PENALTY_NAMES)].reset_index(drop=True)
table.insert(2, "Penalty", table["alpha"].map(steps.PENALTY_NAMES))
table["AUC, clinical"] = [f"{clinical[alpha]:.4f}" for alpha in table.pop("alpha")]
table["AUC, combined"] = [f"{roc:.4f}" for roc in table.pop("roc")]
paper.table(
    "table1",
    table,
    caption="Test AUC, with its 95% interval, of the clinical factors alone and with SNPs. The elastic net has alpha = 0.5.",
)

# %% [markdown]
# In both tables the rows differ by far less than the width of any interval. Ours usually differ even
# less than the paper's, because our three rankings pick nearly the same SNPs. If they all stop at
# one SNP, the 18 rows are in effect one model. The paper's rankings must have picked different SNPs,
# for a reason that we cannot recover from its text.
#
# The paper goes on with its best row: ABF, the filter and the lasso. We go on with the same recipe,
# whether or not it is our best, and ask [later](07_optimism.py) what winning such a contest means.
#
# The mixing parameter of the elastic net matters even less.

# %% tags=["hide-input"]
net = models.query("0 < alpha < 1").assign(
    Recipe=lambda rows: rows["Ranking"] + rows["r² filter"].map({False: "", True: ", filter"}),
    cell=lambda rows: [
        f"{roc.auc:.4f} ({used})" for roc, used in zip(rows["roc"], rows["SNPs used"], strict=True)
    ],
)
paper.table(
    "tableS2",
    net.pivot(index="alpha", columns="Recipe", values="cell")[net["Recipe"].unique()].rename(
        index="{:.1f}".format
    ),
    caption="Test AUC of the elastic net, with the number of SNPs used. Our copy of the paper lacks this table, so there is nothing to compare it with.",
)

# %% [markdown]
# ## The main model
#
# The marked point is the threshold with the largest sum of sensitivity and specificity. It is picked
# on the test set, as in the paper, so it is a little flattering.

# %%
main, base = steps.final_model(settings), steps.final_model(settings, size=0)
score, clinical_score = main.decision_function(test.X), base.decision_function(test.X)
roc = evaluation.roc(test.y, score)
point = evaluation.classify(test.y, score, roc.youden_threshold)

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(4.6, 4.4))
ax.plot(
    1 - point.specificity,
    point.sensitivity,
    "o",
    color=style.OURS,
    label="Our best point",
    zorder=3,
)
ax.plot(
    1 - paper.published("specificity"),
    paper.published("sensitivity"),
    "x",
    color=style.PUBLISHED,
    label="The paper's",
    zorder=3,
)
plot_roc(ax, {"Clinical and SNPs": roc, "Clinical": clinical[1.0]})
ax.get_legend().set_title("")
paper.figure(
    "fig4",
    figure,
    caption="ROC curves in the test set, for the lasso with and without the SNPs chosen by ABF and the filter. The legend gives each AUC.",
    alt="Two ROC curves that lie almost on top of each other, with our best threshold and the paper's marked.",
)

# %%
gain = evaluation.compare_aucs(test.y, score, clinical_score)
print(f"Gain in AUC: {gain.estimate:.4f} (95% interval {gain.low:.4f} to {gain.high:.4f})")
ten = steps.final_model(settings, size=10).decision_function(test.X)
print(f"Gain with ten SNPs, the paper's number: {evaluation.auc(test.y, ten) - clinical[1.0].auc:.4f}")
used = steps.snps_used(main)
paper.compare(
    {
        "auc_clinical": clinical[1.0].auc,
        "auc_combined": roc.auc,
        "auc_gain": gain.estimate,
        "sensitivity": point.sensitivity,
        "specificity": point.specificity,
        **{
            f"size_{ranking}": steps.best_sizes(settings)[ranking, True, 1.0]
            for ranking in steps.RANKINGS
        },
        "snps_used": len(used),
        "loci_used": steps.loci(settings, used).nunique(),
    },
    **test.counts,
)

# %% [markdown]
# The clinical AUC was tuned, through the spread of the controls' ages. The gain was not: it follows
# from odds ratios reported by other studies. But the tolerance of the gain includes zero, so its
# agreement is not informative. A test set of 736 can show that the gain is small, and hardly that it
# exists.
#
# The sensitivity and specificity can differ from the paper's even when the curves agree. The best
# point slides along a nearly flat stretch of the curve, which their binomial tolerances do not allow
# for.
#
# ## Exercises
#
# ```{exercise}
# :label: shigemizu-fold-choice
# How firm is the choice of the number of SNPs? Find the best number for the main recipe in each fold.
# ```
#
# ```{solution-start} shigemizu-fold-choice
# :class: dropdown
# ```

# %%
by_fold = results.query("ranking == 'abf' and filtered and alpha == 1").pivot(
    index="fold", columns="size", values="auc"
)
winners = by_fold.idxmax(axis=1).value_counts().sort_index()
show_table(
    winners.rename_axis("Top SNPs").to_frame("Folds won"),
    caption="The best number of SNPs, fold by fold.",
)

# %% [markdown]
# The folds disagree, because the top of the curve is flat. That one ranking peaks at five SNPs and
# another at ten says little about either.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: shigemizu-snps-alone
# How well do the main model's SNPs discriminate without the clinical factors? Why is the gain above
# so much smaller than their distance from 0.5?
# ```
#
# ```{solution-start} shigemizu-snps-alone
# :class: dropdown
# ```

# %%
snp_weights = steps.weights(main)[used["ID"]]
genetic_score = main[0].transform(test.X)[used["ID"]] @ snp_weights
print(f"AUC of the SNPs alone: {evaluation.roc(test.y, genetic_score):.3f}")

# %% [markdown]
# AUCs do not add. If a normal score separates cases from controls by $d$ standard deviations, its AUC
# is $\Phi(d/\sqrt{2})$, and independent scores combine as $d^2 = d_1^2 + d_2^2$. An AUC of 0.80 is
# $d = 1.19$, and even a good SNP score, with 0.58, has only $d = 0.29$.
# Together they give $d = 1.22$, an AUC of 0.807.
#
# ```{solution-end}
# ```
