# %% [markdown]
# # Building a score
#
# No single SNP predicts much. How do we add many together?
#
# **Aims.** Compute a weighted risk score. Choose its SNPs in two ways. Say what each of the training,
# tuning and test sets is for.
#
# A **genetic risk score**, or polygenic score, is a weighted sum of a person's genotypes:
#
# $$S = \sum_j w_j x_j .$$
#
# Nearly every method in this book is a way to choose the weights $w_j$, most of which will be zero.
# We use three separate groups of people. The **training set** estimates weights, the **tuning set**
# chooses among candidate scores, and the **test set** is opened once, at the end. Papers often
# call the training set their *discovery set*, and a test set from another study their *validation set*.
#
# We judge a score by its **AUC**: the chance that a random case scores higher than a random control.
# A coin has 0.5 and a perfect score has 1. [The next page](05_judging_a_score.py) says more.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import association, evaluation
from replication.ledger import Lesson, show_figure, show_table

lesson = Lesson("primer")
study = data_sim.load(lesson.folder / "study.toml", lesson.settings)
train, tune, test = (study.cohort(name, stored=True) for name in ("training", "tuning", "test"))

# %% [markdown]
# ## Clumping and thresholding
#
# The simplest recipe takes each SNP's log odds ratio from the scan as its weight. Neighbours in LD
# would count one signal many times, so **clumping** keeps the best SNP of each correlated group. Then
# we keep the SNPs whose p-value is below a threshold, and try several thresholds.

# %%
scan = association.logistic_scan(train.genotypes, train.status)
leads = association.clump(train.genotypes, scan["P"], p_threshold=0.01, threshold=0.1)
beta, p = scan.loc[leads, ["BETA", "P"]].to_numpy().T

thresholds = np.logspace(-9, -2, 15)
weights = beta[:, None] * (p[:, None] < thresholds)  # one column for each threshold


def aucs(cohort):
    return evaluation.auc(cohort.status, association.score(cohort.genotypes[:, leads], weights))


# %% tags=["hide-input"]
figure, ax = plt.subplots()
ax.semilogx(thresholds, aucs(train), "s--", color="C1", label="Training set")
ax.semilogx(thresholds, aucs(tune), "o-", color="C0", label="Tuning set")
ax.set(xlabel="p-value threshold (more SNPs to the right)", ylabel="AUC")
ax.legend()
show_figure(
    figure,
    caption="The same scores, judged on the people who supplied the weights and on new people.",
    alt="The training AUC climbs towards 1 as SNPs are added. The tuning AUC peaks early and then falls.",
)

# %% [markdown]
# The training AUC keeps improving, because each false SNP was chosen for fitting these very
# people. That is **overfitting**. In new people the AUC rises while the added SNPs are mostly real,
# and falls once they are mostly noise.
#
# ## The lasso
#
# A **penalised regression** fits all the SNPs together, and charges for each weight. The **lasso**
# minimises
#
# $$-\frac{1}{n} \log \text{likelihood} + \lambda \sum_j |w_j| ,$$
#
# for $n$ people, with each SNP scaled to unit variance. The first term, or *loss*, is the one that
# ordinary logistic regression minimises. A large penalty $\lambda$ (no relation to the inflation
# factor) holds every weight at zero. As it falls, SNPs enter one by one. **Ridge** regression charges
# $w_j^2$ instead, which shrinks weights but never to zero, and the **elastic net** mixes the two.

# %%
from replication.models.sparse import fit_path

path = fit_path(train.genotypes, train.status, n_penalties=40, min_ratio=0.1, max_nonzero=400)
train_auc = evaluation.auc(train.status, path.decision_function(train.genotypes))
tune_auc = evaluation.auc(tune.status, path.decision_function(tune.genotypes))

# %% tags=["hide-input"]
from replication.plots.explorer import Curve, Panel, Slider, show_explorer
from replication.plots.style import BLACK, BLUE, GREY, VERMILION

steps = np.arange(len(path.penalties))
coefficients = path.coef
traces = coefficients[:, np.argsort(-np.abs(coefficients[-1]))[:60]].T
reach = 1.1 * np.abs(traces).max()


def view(step):
    curves = [Curve(steps, trace, colour=GREY, style="thin") for trace in traces]
    curves += [
        Curve([step, step], [-reach, reach], colour=BLACK),
        Curve(steps, train_auc, "Training set", VERMILION, "dashed", panel=1),
        Curve(steps, tune_auc, "Tuning set", BLUE, panel=1),
        Curve([step, step], [train_auc[step], tune_auc[step]], colour=BLACK, style="dots", panel=1),
    ]
    return curves, {
        "Penalty": f"{path.penalties[step]:.4f}",
        "SNPs in the score": f"{path.nonzero[step]}",
        "Tuning AUC": f"{tune_auc[step]:.3f}",
    }


along = "Step along the path (penalty falling)"
show_explorer(
    view,
    [Slider("Step", steps, start=len(steps) // 2)],
    [
        Panel(along, "Weight per allele", (0, steps[-1]), (-reach, reach)),
        Panel(along, "AUC", (0, steps[-1]), (0.5, 1)),
    ],
    caption="The penalty path: the 60 largest weights (left) and the AUC (right). Move the slider, and watch the two AUCs part as the crowd of small weights arrives.",
    alt="A few weights leave zero early and many leave late. The training AUC keeps rising while the tuning AUC levels off.",
)

# %% [markdown]
# ## The test
#
# Each method's best tuning AUC is itself a little too high, being the best of many tries. So we fix
# our choices and only then look at the test set.

# %%
best_threshold, best_step = aucs(tune).argmax(), tune_auc.argmax()
scores = {
    "Clumping and thresholding": association.score(
        test.genotypes[:, leads], weights[:, best_threshold]
    ),
    "Lasso": path.decision_function(test.genotypes)[:, best_step],
}
show_table(
    pd.DataFrame(
        {
            "SNPs": [np.count_nonzero(weights[:, best_threshold]), path.nonzero[best_step]],
            "Tuning AUC": [aucs(tune)[best_threshold], tune_auc[best_step]],
            "Test AUC (95% CI)": [
                f"{evaluation.roc(test.status, score):.3f}" for score in scores.values()
            ],
        },
        index=list(scores),
    ),
    caption="The two chosen scores.",
)

# %% [markdown]
# When people are too few to spare a tuning set, **cross-validation** makes one. It divides the training
# set into, say, ten **folds**, builds the score on nine, judges it on the tenth, and goes round.
#
# ```{exercise}
# :label: primer-unweighted
# Early scores just counted risk alleles. Replace each chosen weight by its sign. How much test AUC is lost?
# ```
#
# ```{solution-start} primer-unweighted
# :class: dropdown
# ```

# %%
count = association.score(test.genotypes[:, leads], np.sign(weights[:, best_threshold]))
gain = evaluation.compare_aucs(test.status, scores["Clumping and thresholding"], count)
print(f"Weighting gains {gain.estimate:.3f} (95% CI {gain.low:.3f} to {gain.high:.3f}).")

# %% [markdown]
# Little, since the chosen effects are of similar size. Weights matter when one locus dwarfs the others,
# as HLA does in type 1 diabetes.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-flip
# Suppose the test laboratory counted the other allele at every second SNP of the score, and nobody
# noticed. What happens to the AUC?
# ```
#
# ```{solution-start} primer-flip
# :class: dropdown
# ```

# %%
muddled = weights[:, best_threshold] * np.resize([1, -1], len(leads))
print(
    f"AUC {evaluation.auc(test.status, association.score(test.genotypes[:, leads], muddled)):.3f}"
)

# %% [markdown]
# Counting the other allele reverses a weight's sign, so half of the score cancels the rest, and no error
# is raised. Always match a score to new data by its allele letters.
#
# ```{solution-end}
# ```
