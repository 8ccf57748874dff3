# %% [markdown]
# # Half a million SNPs in one model
#
# How can a regression have seventy times more predictors than people, and how many should it keep?
#
# **Aims.** Read the objective of a sparse support vector machine. Follow its weights as the penalty
# falls. Choose the penalty by cross-validation, and turn an AUC into variance explained.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication.evaluation.liability import liability_auc, liability_variance
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.models.sparse import fit_path
from replication.plots.series import marker_styles
from replication.plots.style import BLUE, GREY, VERMILION

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings

# %% [markdown]
# ## The method
#
# A person's score is a weighted sum of their allele counts,
# $s_i = \beta_0 + \sum_j \beta_j x_{ij}$. Code cases as $y_i = 1$ and controls as $y_i = -1$. The
# support vector machine (SVM) chooses the weights that minimise
#
# $$
# \frac{1}{2N} \sum_{i=1}^{N} \max(0,\, 1 - y_i s_i)^2 \;+\; \lambda \sum_j |\beta_j|.
# $$
#
# The first term is the *squared hinge loss*. It asks cases to score at least 1 and controls at most
# $-1$, and charges the square of any shortfall. The second is the *L1 penalty*, as in the lasso. It
# charges a fixed price $\lambda$ for each unit of weight, so a SNP gets a weight only if that
# lowers the loss by more than it costs. Most weights are exactly zero.
#
# We scale each SNP to unit variance in the training data before applying the penalty, and report
# weights per allele. A missing call takes the training mean.
#
# Start small, with chromosome 6 of UK2.

# %%
genotypes, status = steps.cohort(settings, "uk2")
chromosome = genotypes[:, (genotypes.variants["CHROM"] == "6").to_numpy()].load()
options = {"n_penalties": 40, "min_ratio": 0.02, "max_nonzero": 80}
path = fit_path(chromosome, status, loss="squared_hinge", **options)

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6))
margin = np.linspace(-2, 3, 200)
left.plot(margin, np.maximum(0, 1 - margin) ** 2 / 2, label="Squared hinge")
left.plot(margin, np.log1p(np.exp(-margin)), "--", label="Logistic")
left.set(xlabel="Score, with the sign reversed for a control", ylabel="Loss", title="a  The loss")
left.legend()

inside = steps.in_mhc(chromosome.variants.iloc[path.columns])
for chosen, colour, line, label in [
    (inside, VERMILION, "-", "MHC"),
    (~inside, GREY, ":", "Elsewhere"),
]:
    lines = right.plot(path.penalties, path.weights[:, chosen], line, color=colour, linewidth=1)
    plt.setp(lines[:1], label=label)
right.set(xscale="log", xlabel="Penalty (falling)", ylabel="Weight per allele", title="b  The path")
right.invert_xaxis()
right.xaxis.set_major_locator(plt.LogLocator(subs=(1, 2, 5)))
right.xaxis.set_major_formatter("{x:g}")
right.xaxis.set_minor_formatter("")
right.legend()
show_figure(
    fig,
    caption="a: What one person adds to the loss. b: Each SNP's weight as the penalty falls, on chromosome 6.",
    alt="Two loss curves that fall as the score improves, and weights that leave zero one after another as the penalty falls.",
)

# %% [markdown]
# Read panel b from left to right. The best tag of DQ2.5 enters first. Its many neighbours in LD
# stay at zero, because once it is in the model they have little to add. The next SNPs mark other DQ
# haplotypes. Small weights arrive last, in a crowd, and many of those are noise.
#
# ```{admonition} How a whole genome is fitted in seconds
# :class: dropdown
# A SNP's weight stays at zero as long as its covariance with the current residuals is smaller than
# $\lambda$. So the solver fits a small working set of SNPs, checks that condition for all the rest,
# and adds any that break it. The answer is that of the full problem: no SNP is screened out for
# good. The check is one pass over the packed genotypes, and ten folds share each pass.
# ```
#
# ## Choosing the penalty
#
# The training loss always improves as $\lambda$ falls, so the penalty must be judged on other
# people. In ten-fold cross-validation we fit the path on nine tenths of a cohort, and measure the
# AUC in the tenth that was left out, for each tenth in turn.
#
# The paper repeats this ten times with new folds. At standard effort we do so for UK2, and use one
# repeat for every other model. Repeats average away the luck of the split, which is far smaller
# than the luck of the cohort (see the second exercise). Our paths stop at about 400 SNPs. Full
# effort repeats each of the paper's models ten times and goes on to 2,000.

# %%
show_source(steps.penalties, steps.fit_svm)

# %%
models = {label: steps.train(settings, name) for name, label in steps.CELIAC.items()}

# %% [markdown]
# The paper also reports the *variance in liability* that the score explains. Liability is an
# unseen, normally distributed tendency to the disease, and those in its top 1% are ill. Given that
# prevalence, each AUC corresponds to one share of its variance, which can be set beside the
# heritability.

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharex=True)
for (label, model), style in zip(models.items(), marker_styles(), strict=False):
    curve = model.cv.summary().query("nonzero >= 1")
    left.plot(curve["nonzero"], curve["auc"], label=label, **style)
    right.plot(curve["nonzero"], 100 * liability_variance(curve["auc"], steps.PREVALENCE), **style)
left.set(ylabel="Mean AUC in held-out folds", title="a  Discrimination")
right.set(ylabel="Variance in liability explained (%)", title="b  At 1% prevalence")
for ax in (left, right):
    ax.set(xscale="log", xlabel="SNPs with a non-zero weight")
    ax.xaxis.set_major_formatter("{x:g}")
left.legend(ncols=2)
paper.figure(
    "fig2",
    fig,
    caption="Cross-validation within each of five cohorts, against the mean size of the model.",
    alt="Five curves of AUC and of variance explained that rise steeply over the first few SNPs and then level off.",
)

# %% [markdown]
# A handful of SNPs does most of the work. After that the curves are nearly flat, and they sag once
# new SNPs bring more noise than signal. The paper assumes a heritability of 80%, so dividing by 0.8
# gives the share of the heritability explained.

# %%
peaks = pd.DataFrame({label: model.peak for label, model in models.items()}).T.rename_axis("Cohort")
peaks["variance"] = liability_variance(peaks["auc"], steps.PREVALENCE)
peaks["heritability"] = peaks["variance"] / 0.8

# %% tags=["hide-input"]
names = {
    "nonzero": "SNPs",
    "auc": "AUC",
    "variance": "Variance explained",
    "heritability": "Heritability explained",
}
show_table(
    peaks[list(names)].rename(columns=names),
    caption="The peak of each curve.",
    formats=dict(zip(names.values(), ["{:.0f}", "{:.3f}", "{:.1%}", "{:.1%}"], strict=False)),
)

# %%
paper.compare(
    {f"auc_cv_{name}": peaks.loc[label, "auc"] for name, label in steps.CELIAC.items()}
    | {f"{measure}_lowest": peaks[measure].min() for measure in ("variance", "heritability")}
    | {f"{measure}_highest": peaks[measure].max() for measure in ("variance", "heritability")}
)

# %% [markdown]
# We tuned the size of the DQ effects to the AUC of UK2, and the shares of variance restate such
# AUCs. UK1, Finn and NL share those effects, and differ in their size, their array and their
# haplotype frequencies.
#
# Italy needed more. With the British effects its AUC was near 0.84, because many Italian cases are
# DQ2.2/DQ7.5, a pair whose risk an additive score cannot see. We raised its DQ effects by half
# again to reach 0.89. That is a patch, and no claim about Italy: our Italian frequencies or tags
# may simply be wrong.
#
# The sizes at the peak are a weaker test, since a flat curve has no sharp peak. Our smaller cohorts
# often peak far earlier than the paper's. A likely reason is that a few of our SNPs tag DQ almost
# perfectly, while a real MHC has many more haplotypes to tell apart.

# %%
paper.compare({f"size_{name}": peaks.loc[label, "nonzero"] for name, label in steps.CELIAC.items()})

# %% [markdown]
# Each peak is also the best of many noisy estimates, so it is a little too high. That is one reason
# to [test the model elsewhere](03_validation.py).
#
# ## Exercises
#
# ```{exercise}
# :label: abraham-flat-peak
# For each cohort, find the smallest and the largest model whose AUC is within 0.005 of the peak.
# How much should you make of one cohort peaking at 64 SNPs and another at 250?
# ```
#
# ```{solution-start} abraham-flat-peak
# :class: dropdown
# ```

# %%
for label, model in models.items():
    curve = model.cv.summary()
    sizes = curve["nonzero"][curve["auc"] >= curve["auc"].max() - 0.005]
    print(f"{label}: from {sizes.min():.0f} to {sizes.max():.0f} SNPs")

# %% [markdown]
# Models of very different sizes predict equally well. The size at the peak is not an estimate of
# the number of loci.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-repeats
# Compare the spread of UK2's AUC between repeats of the cross-validation with its standard error in
# a cohort of this size. Would a hundred repeats make the AUC much more certain?
# ```
#
# ```{solution-start} abraham-repeats
# :class: dropdown
# ```

# %%
from replication import evaluation

cv = models["UK2"].cv
by_repeat = cv.auc[:, cv.best].reshape(-1, 10).mean(axis=1)
error = evaluation.auc_se(by_repeat.mean(), status.sum(), (status == 0).sum())
print(f"Repeats: {len(by_repeat)}, from {by_repeat.min():.4f} to {by_repeat.max():.4f}")
print(f"Standard error from sampling the cohort: {error:.4f}")

# %% [markdown]
# No. Every repeat uses the same people, so the repeats agree with each other far more closely than
# a new cohort would. Their spread is not a standard error.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-ceiling
# What AUC would a score reach if it explained all of an 80% heritability? Does the answer depend on
# the prevalence?
# ```
#
# ```{solution-start} abraham-ceiling
# :class: dropdown
# ```

# %%
prevalences = np.geomspace(0.001, 0.3, 40)
fig, ax = plt.subplots(figsize=(6, 3.2))
for variance, colour, line in [(0.8, BLUE, "-"), (0.3, VERMILION, "--")]:
    aucs = [liability_auc(variance, prevalence) for prevalence in prevalences]
    ax.plot(100 * prevalences, aucs, line, color=colour, label=f"{variance:.0%} of the variance")
ax.set(xscale="log", xlabel="Prevalence (%)", ylabel="AUC")
ax.xaxis.set_major_formatter("{x:g}")
ax.legend()
show_figure(
    fig,
    caption="The AUC that goes with a share of the variance.",
    alt="Two curves of AUC that fall as prevalence rises.",
)

# %% [markdown]
# At 1% the ceiling is near 0.99. The same variance gives a higher AUC for a rarer disease, whose
# cases lie further out in the tail. The formula takes the score to be normally distributed. A score
# ruled by one locus is not, so treat the shares on this page as approximate.
#
# ```{solution-end}
# ```
