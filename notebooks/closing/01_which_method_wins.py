# %% [markdown]
# # Which method wins where?
#
# Five papers used five methods on different diseases, so their AUCs cannot be compared. What happens
# when every method gets the same people?
#
# **Aims.** Relate a method's assumptions to the *genetic architecture* of a disease: how many loci there
# are, and how the effect is shared among them. Meet the Bayesian shrinkage behind many of today's scores.
#
# ## One population, four diseases
#
# We simulate 20,000 people, and about 15,000 SNPs in stretches with realistic LD. On them we plant four
# diseases, each in 20% of people and each with a heritability of 35%. Only the number of causal SNPs, all common, differs.

# %%
from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import association, evaluation
from replication.ledger import Lesson, show_figure, show_table
from replication.runtime import random_stream

lesson = Lesson("closing")
study = data_sim.load(
    lesson.folder / "study.toml", replace(lesson.settings, effort="quick")
)  # keeps the stretches
population = study.cohort("population", stored=True).genotypes
common = np.flatnonzero(association.variant_qc(population)["MAF"] > 0.2)


def plant(loci, heritability=0.35):
    """Training, tuning and test sets, half of each cases, and the test set's true genetic values."""
    rng = random_stream(lesson.settings.seed, "architecture", loci)
    causal = population[:, np.sort(rng.choice(common, loci, replace=False))]
    genetic = association.score(causal, rng.normal(size=loci))
    genetic *= np.sqrt(heritability) / genetic.std()
    liability = genetic + rng.normal(0, np.sqrt(1 - heritability), len(genetic))
    ill = liability > np.quantile(liability, 0.8)
    pairs = np.c_[
        rng.permutation(np.flatnonzero(ill)),
        rng.choice(np.flatnonzero(~ill), ill.sum(), replace=False),
    ]
    rows = np.split(pairs.ravel(), [5000, 6000])
    return [(population[part].load(), ill[part].astype(int)) for part in rows], genetic[rows[2]]


# %% [markdown]
# ## Seven methods
#
# Each method fits a few candidate scores on 5,000 people. The same 1,000 people choose among them, and the
# same 2,000 judge the choice. The first five stand for the papers. They are each paper's *kind* of method
# adapted to a genome, and not its exact recipe. The *leads* are the SNPs that clumping keeps, best first.
#
# | After | Method | Its candidates |
# |---|---|---|
# | Winkler | One logistic regression on a few loci | 1, 10 or 40 leads |
# | Shigemizu | Rank the SNPs, then fit a lasso to the best | 10, 100 or 500 SNPs, at each penalty |
# | Abraham | A sparse SVM on all SNPs at once | Each penalty |
# | Wang | Stepwise selection among 100 leads | Three significance levels |
# | Lin | Ten rules from 20 leads, joined by a latent trait | One |
#
# Each function below fits its candidates to `X` and `y`, and returns their scores for the `new` people.

# %%
from sklearn.pipeline import make_pipeline

from replication.models.latent_trait import LatentTraitClassifier
from replication.models.logistic import LogisticScore
from replication.models.rulefit import RuleFit
from replication.models.sparse import fit_path
from replication.models.stepwise import StepwiseLogistic


def few_loci(X, y, new, leads, scan):  # Winkler: one joint regression of the leading loci
    chosen = [leads[:size] for size in (1, 10, 40)]
    return [
        LogisticScore().fit(X[:, c].to_frame(), y).decision_function(new[:, c].to_frame())
        for c in chosen
    ]


def ranked_lasso(X, y, new, leads, scan):  # Shigemizu: rank the SNPs, then penalise the best
    chosen = [np.argsort(scan["P"].to_numpy())[:size] for size in (10, 100, 500)]
    paths = [fit_path(X[:, c].to_frame(), y, n_penalties=8, min_ratio=0.03) for c in chosen]
    return [
        path.decision_function(new[:, c].to_frame()) for path, c in zip(paths, chosen, strict=True)
    ]


def sparse_svm(X, y, new, leads, scan):  # Abraham: all SNPs at once
    return [
        fit_path(X, y, loss="squared_hinge", n_penalties=30, max_nonzero=1000).decision_function(
            new
        )
    ]


def stepwise(X, y, new, leads, scan):  # Wang: screen, then add one SNP at a time
    screened, unseen = (G[:, leads[:100]].to_frame() for G in (X, new))
    return [
        StepwiseLogistic(enter=p, stay=p).fit(screened, y).decision_function(unseen)
        for p in (1e-5, 1e-3, 0.05)
    ]


def rules(X, y, new, leads, scan):  # Lin: ten rules, joined by a latent trait
    model = make_pipeline(RuleFit(cv=3), LatentTraitClassifier(method="mode"))
    return [
        model.fit(X[:, leads[:20]].to_frame(), y).decision_function(new[:, leads[:20]].to_frame())
    ]


# %% [markdown]
# The sixth is clumping and thresholding, [from the primer](../primer/04_building_a_score.py).
#
# The seventh came after our papers: the model of LDpred (Vilhjálmsson and others, 2015). It selects nothing.
# It supposes that a share $\pi$ of the $M$ SNPs are causal, and together explain a variance $h^2$:
#
# $$\beta_j \sim \begin{cases} N\left(0,\ h^2 / (M\pi)\right) & \text{with probability } \pi \\ 0 & \text{otherwise.} \end{cases}$$
#
# Each SNP's weight is its posterior mean, given the scan and the LD among neighbours. Strong signals are kept
# nearly whole, doubtful ones are shrunk, and correlated SNPs share the credit. It needs no individual's data,
# only published results and an LD reference, which is much of why it caught on.

# %%
from replication.models.shrinkage import Summary


def clump_and_threshold(X, y, new, leads, scan):
    beta, p = scan.loc[leads, ["BETA", "P"]].to_numpy().T
    return [association.score(new[:, leads], beta[:, None] * (p[:, None] < np.logspace(-8, 0, 17)))]


def bayesian_shrinkage(X, y, new, leads, scan):
    summary = Summary.of(X, y)
    weights = [summary.weights(h2, share) for h2 in (0.1, 0.3) for share in (1e-4, 1e-3, 0.01, 0.1)]
    return [association.score(new, np.column_stack(weights))]


methods = {
    "Logistic, few loci": few_loci,
    "Ranking, then lasso": ranked_lasso,
    "Sparse SVM": sparse_svm,
    "Stepwise": stepwise,
    "Rules and a latent trait": rules,
    "Clumping and thresholding": clump_and_threshold,
    "Bayesian shrinkage": bayesian_shrinkage,
}

# %% [markdown]
# ## The contest
#
# For each disease we scan the training set once, and let every method offer its candidates. The tuning
# set picks one for each method, and only that one is judged in the test set.

# %%
from replication.genotypes import stack_people

architectures = {"One large locus": 1, "15 loci": 15, "200 loci": 200, "3,000 loci": 3000}
curves, ceilings = {}, {}
for name, loci in architectures.items():
    ((X, y), (X_tune, y_tune), (X_test, y_test)), truth = plant(loci)
    scan = association.logistic_scan(X, y)
    leads = association.clump(X, scan["P"], p_threshold=1, threshold=0.1)
    new = stack_people([X_tune, X_test]).load()
    for method, candidates in methods.items():
        tuning, testing = np.split(
            np.column_stack(candidates(X, y, new, leads, scan)), [len(y_tune)]
        )
        curves[name, method] = evaluation.roc(
            y_test, testing[:, evaluation.auc(y_tune, tuning).argmax()]
        )
    ceilings[name] = evaluation.auc(y_test, truth)  # for the figure only

# %% tags=["hide-input"]
from replication.plots.effects import plot_effects

figure, axes = plt.subplots(2, 2, figsize=(8, 5.4), sharex=True, sharey=True)
for name, ax in zip(architectures, axes.flat, strict=True):
    rows = {
        m: {
            "estimate": curves[name, m].auc,
            "low": curves[name, m].low,
            "high": curves[name, m].high,
        }
        for m in methods
    }
    plot_effects(ax, pd.DataFrame(rows).T, xlabel="Test AUC", reference=0.5)
    ax.axvline(ceilings[name], color="C1", ls="--")
    ax.set_title(name)
    ax.label_outer()
show_figure(
    figure,
    caption="Test AUCs with 95% intervals. The dashed line on the right is the AUC of the true genetic value, which no method saw.",
    alt="With one locus every method reaches the ceiling. With more loci all fall short, and those that keep few SNPs fall furthest.",
)

# %% tags=["hide-input"]
aucs = (
    pd.Series({key: curve.auc for key, curve in curves.items()})
    .unstack(0)
    .loc[list(methods), list(architectures)]
)
show_table(
    aucs.max() - aucs,
    formats=dict.fromkeys(aucs, "{:.3f}"),
    caption="How far each method falls behind the best one, in AUC. Gaps under about 0.02 can come from the luck of the tuning set.",
)

# %% [markdown]
# Three things to see.
#
# 1. **The disease matters more than the method.** The heritability is the same throughout, yet the best AUC
#    falls steeply from 15 loci to 3,000, because small effects cannot be estimated from 5,000 people.
# 2. **With few loci, simple methods lose little.** That is the world of the HLA diseases. Clumping can lose
#    more there, because neighbours that survive it count a very large signal again.
# 3. **With many loci, choosing a few SNPs throws the signal away.** The winners keep many and shrink them.
#
# The contest has limits. Our effects are additive, which denies the rules their chance to find thresholds, and
# they follow the very prior that the Bayesian method assumes. The causal SNPs are all on the array. A whole genome
# has some thirty times as many SNPs to be misled by. And this is one draw of each disease.
#
# ```{exercise}
# :label: closing-sample-size
# With $n$ people and $M$ independent SNPs, a polygenic score captures about $1 / (1 + M / (n h^2))$ of the
# heritability. Taking $M$ = 60,000 for a whole genome and $h^2$ = 0.35, how many people capture half of it?
# What share do 5,000 capture?
# ```
#
# ```{solution-start} closing-sample-size
# :class: dropdown
# ```

# %%
print(
    f"Half needs {round(60_000 / 0.35, -3):,.0f} people; 5,000 capture {1 / (1 + 60_000 / (5000 * 0.35)):.0%}."
)

# %% [markdown]
# This is why polygenic scores became useful only with biobanks and large consortia.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: closing-wrong-prior
# On the disease with 15 loci, fit the Bayesian method with the right causal share (0.001) and with every SNP
# causal. What does the wrong prior cost?
# ```
#
# ```{solution-start} closing-wrong-prior
# :class: dropdown
# ```

# %%
((X, y), _, (X_test, y_test)), _ = plant(15)
summary = Summary.of(X, y)
for share in (0.001, 1):
    print(
        f"Causal share {share}: AUC {evaluation.auc(y_test, association.score(X_test, summary.weights(0.3, share, sweeps=30))):.3f}"
    )

# %% [markdown]
# With every SNP causal the method is ridge regression. It shrinks the real effects as hard as the false ones.
# The Bayesian method does well everywhere only because its prior is tuned.
#
# ```{solution-end}
# ```
