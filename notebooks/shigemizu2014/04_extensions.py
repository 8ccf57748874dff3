# %% [markdown]
# # Interactions, haplotypes and known SNPs
#
# Can the model be improved by combining its predictors, or by adding what others have found?
#
# **Aims.** Test every pairwise interaction, see what the best of many tests looks like when nothing
# is there, estimate haplotypes, and add SNPs from the literature.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.pipeline import make_pipeline

from replication import evaluation
from replication.ledger import Paper, show_figure, show_table
from replication.models.haplotypes import HaplotypeCounts
from replication.models.interactions import add_interactions, interaction_tests
from replication.models.logistic import LogisticScore
from replication.plots import style
from replication.plots.effects import plot_effects
from replication.runtime import random_stream

paper = Paper("shigemizu2014")
steps, settings = paper.steps, paper.settings
train, test = steps.split(settings)

# %% [markdown]
# Our cross-validation can stop at one or two SNPs, which would leave nothing to combine. So this page
# starts from a model of the paper's size: the lasso on the top ten SNPs, by ABF with the filter.

# %%
main = steps.final_model(settings, size=10)
snps = steps.snps_used(main)
locus = steps.loci(settings, snps).set_axis(snps["ID"])
columns = [*steps.CLINICAL, *snps["ID"]]
X_train, X_test = main[0].transform(train.X)[columns], main[0].transform(test.X)[columns]
scores = {}

# %% [markdown]
# ## Every pair
#
# Two predictors *interact* if the effect of one on the log odds depends on the other. To test a pair,
# add their product to the regression and see how far the log-likelihood $\ell$ rises. With no
# interaction,
#
# $$ 2\,(\ell_\text{with} - \ell_\text{without}) \sim \chi^2_1 . $$
#
# The paper tests every pair of its predictors and keeps those with $p < 0.05$. Our simulator has no
# interaction at all, so whatever we find is false.

# %%
tests = interaction_tests(X_train, train.y)
kinds = np.array(["clinical x clinical", "SNP x clinical", "SNP x SNP"])
tests["kind"] = kinds[tests[["first", "second"]].isin(list(locus.index)).sum(axis=1)]
found = tests[tests["p"] < 0.05]

# %% tags=["hide-input"]
names = {snp: f"{snp} ({name})" for snp, name in locus.items()}
table = found[["first", "second", "kind", "p"]].replace(names).rename(columns=str.capitalize)
paper.table(
    "table2",
    table.assign(Corrected=np.minimum(1, found["p"] * len(tests))).rename(columns={"P": "p"}),
    caption=f"The {len(found)} of {len(tests)} pairs with p < 0.05. The last column multiplies p by the number of tests (Bonferroni).",
    formats={"p": "{:.4f}", "Corrected": "{:.2f}"},
)

# %% [markdown]
# One test in twenty passes by chance, so the paper's 66 should yield about three. It found two, and
# neither survives a correction for 66 tests.
#
# Chance is not the only source. The test assumes that the main effects are right, and our log odds
# are curved in age, because the ages of controls are more spread out than those of cases. A product
# with age can stand in for the missing curve. So age by sex, the paper's best pair, passes in our
# cohorts more often than one time in twenty. An exercise looks into this.
#
# Next the paper adds the chosen interactions together, and tests them jointly.

# %%
without = LogisticScore().fit(X_train, train.y).log_likelihood_


def joint_statistic(pairs):
    return 2 * (
        LogisticScore().fit(add_interactions(X_train, pairs), train.y).log_likelihood_ - without
    )


every_pair = list(zip(tests["first"], tests["second"], strict=True))
chosen = every_pair[: len(found)]
lasso = steps.classifier(settings, alpha=1.0)


def products(X):
    return add_interactions(X - X_train.mean(), chosen)


scores["Interactions"] = lasso.fit(products(X_train), train.y).decision_function(products(X_test))
paper.compare(
    {
        "pairs_tested": len(tests),
        "significant_pairs": len(found),
        "p_age_sex": tests.query("first == 'age' and second == 'male'")["p"].item(),
        "p_snp_pair": tests.query("kind == 'SNP x SNP'")["p"].min(),
        "p_interactions": stats.chi2.sf(joint_statistic(chosen), len(chosen)),
        "auc_interactions": evaluation.auc(test.y, scores["Interactions"]),
    },
    **test.counts,
)

# %% [markdown]
# The paper also reports that its two interactions beat two picked at random. So do our best two. But
# the best of many always beats a random pick. The fair comparison is with the *best two* of as many
# tests where nothing is real, which we approximate with independent chi-square draws.

# %%
rng = random_stream(settings.seed, "random pairs")
repeats = settings.by_effort(quick=30, standard=200, full=1000)
at_random = [
    joint_statistic([every_pair[i] for i in rng.choice(len(tests), 2, replace=False)])
    for _ in range(repeats)
]
ours = joint_statistic(every_pair[:2])
theirs = stats.chi2.isf(paper.published("p_interactions"), 2)


def best_two_of(number):
    return np.sort(rng.chisquare(1, (20_000, number)))[:, -2:].sum(axis=1)


# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(7.5, 3.6))
bins = np.arange(0, 31)
ax.hist(at_random, bins, density=True, color="0.75", label="Two of our pairs at random")
searches = [
    ("Our", len(tests), ours, style.OURS, "-"),
    ("The paper's", 66, theirs, style.PUBLISHED, "--"),
]
for whose, number, statistic, colour, dashes in searches:
    null = best_two_of(number)
    ax.hist(
        null,
        bins,
        density=True,
        histtype="step",
        color=colour,
        linestyle=dashes,
        label=f"The best two of {number} null tests",
    )
    ax.axvline(
        statistic,
        color=colour,
        linestyle=dashes,
        linewidth=2,
        label=f"{whose} best two, of {number}",
    )
    print(f"{whose} best two are matched by {np.mean(null >= statistic):.0%} of null searches.")
print(f"Ours are matched by {np.mean(np.array(at_random) >= ours - 1e-6):.1%} of random picks.")
ax.set(xlabel="Joint likelihood-ratio statistic", ylabel="Density")
ax.legend(loc="upper right", fontsize="small")
show_figure(
    figure,
    caption="The chosen interactions against random picks, and against the best that a search of pure noise finds.",
    alt="Random pairs give small statistics. The best two of many null tests give much larger ones, in the region of ours and the paper's.",
)

# %% [markdown]
# A joint p-value computed after the search ignores the search. This does not show that the paper's
# interactions are false. An age by sex effect is quite plausible among patients recruited through
# hospitals. It shows that a search of this size often gives such a result with nothing to find.
#
# ## Haplotypes
#
# A *haplotype* is the run of alleles on one copy of a chromosome. Where a locus has several SNPs in
# the model, a particular combination might mark the causal allele better than any one of them.
#
# An array does not report haplotypes. Someone with one copy at each of two SNPs may carry 11 and 00,
# or 10 and 01. The *EM algorithm* shares that person between the two explanations in proportion to
# $f_{11}f_{00}$ and $f_{10}f_{01}$, counts haplotypes to get new frequencies $f$, and repeats until
# they settle. As in the paper, we keep haplotypes with a frequency above 1%.

# %%
offered = main[0].variants_
by_locus = offered["ID"].groupby(steps.loci(settings, offered))
groups = {name: list(ids.head(8)) for name, ids in by_locus if len(ids) > 1}
by_haplotype = make_pipeline(HaplotypeCounts(groups), steps.classifier(settings, alpha=1.0))
by_haplotype.fit(main[0].transform(train.X), train.y)
scores["Haplotypes"] = by_haplotype.decision_function(main[0].transform(test.X))

# %% tags=["hide-input"]
common = [
    (name, alleles, frequency)
    for name, frequencies in by_haplotype[0].frequencies_.items()
    for alleles, frequency in frequencies[frequencies > 0.01].sort_values(ascending=False).items()
]
show_table(
    pd.DataFrame(common, columns=["Locus", "Haplotype", "Frequency"]),
    caption=f"Common haplotypes at the loci with more than one of the top ten SNPs ({len(groups)} here), on up to eight SNPs. A 1 is the counted allele.",
)

# %% [markdown]
# If no locus has two of the ten SNPs, this is the starting model again. Expect little in any case: our
# causal SNPs are on the array, and haplotypes help most when the causal allele is not.
#
# ## Ten known SNPs
#
# Other studies had already tied further SNPs to diabetes. The paper adds ten, at eight loci, and so
# do we. Their choice owes nothing to our training set, so they bring no selection bias with them.

# %%
known = [
    "IGF2BP2",
    "CDKN2A",
    "HHEX",
    "HHEX_2",
    "HHEX_3",
    "SLC30A8",
    "FTO",
    "CDKAL1_2",
    "UBE2E2",
    "C2CD4A_2",
]
known_ids = steps.study(settings).known_snps.loc[known, "ID"]
new = steps.columns_of(known_ids[~known_ids.isin(columns)], train.X)
more_train, more_test = (
    X_train.join(train.X[:, new].to_frame()),
    X_test.join(test.X[:, new].to_frame()),
)

ridge = steps.classifier(settings, alpha=0.0).fit(more_train, train.y)
scores["Known SNPs, ridge"] = ridge.decision_function(more_test)
scores["Known SNPs, lasso"] = lasso.fit(more_train, train.y).decision_function(more_test)
print(f"Known SNPs that are new to the model: {len(new)}")
paper.compare(
    {
        "auc_haplotypes": evaluation.auc(test.y, scores["Haplotypes"]),
        "auc_known_ridge": evaluation.auc(test.y, scores["Known SNPs, ridge"]),
        "auc_known_snps": evaluation.auc(test.y, scores["Known SNPs, lasso"]),
        "known_snps_used": np.count_nonzero(lasso.coef_[0, len(steps.CLINICAL) :]),
    },
    **test.counts,
)

# %% [markdown]
# ## Did any of it help?
#
# Every model is scored on the same people, so most of their sampling error is shared. The interval of
# a *difference* between two AUCs is therefore much narrower than that of either.

# %%
changes = {
    name: evaluation.compare_aucs(test.y, score, main.decision_function(test.X))
    for name, score in scores.items()
}

# %% tags=["hide-input"]
ours = pd.DataFrame(
    [(c.estimate, c.low, c.high) for c in changes.values()],
    list(changes),
    ["estimate", "low", "high"],
)
claims = ["auc_interactions", "auc_haplotypes", "auc_known_ridge", "auc_known_snps"]
published = pd.DataFrame(
    {"estimate": [paper.published(claim) - paper.published("auc_combined") for claim in claims]},
    ours.index,
)

figure, ax = plt.subplots(figsize=(7, 3))
plot_effects(
    ax,
    {"Ours": ours, "Published": published},
    xlabel="Change in test AUC from the ten-SNP model (95% interval)",
)
show_figure(
    figure,
    caption="What each extension adds to the ten-SNP model.",
    alt="A forest plot of four changes in AUC, ours with intervals beside the paper's. All are close to zero.",
)

# %% [markdown]
# All the changes are small. In our simulation the known SNPs are the one extension that brings in
# further causal loci, so theirs is the one gain that a larger test set would confirm.
#
# ## Exercises
#
# ```{exercise}
# :label: shigemizu-bonferroni
# The paper notes that testing all pairs of about 2,000 predictors would mean 2,005,003 tests. What
# p-value would one pair then need? And what is the chance that the best of 66 independent null tests
# has $p \le 0.002$, as age by sex did?
# ```
#
# ```{solution-start} shigemizu-bonferroni
# :class: dropdown
# ```

# %%
print(f"Threshold for all pairs: {0.05 / 2_005_003:.1e}")
print(f"Chance that the best of 66 reaches 0.002: {1 - (1 - 0.002) ** 66:.2f}")

# %% [markdown]
# Testing only the chosen predictors is a sensible way to avoid the first threshold. It still leaves a
# search of 66, in which a p-value like the paper's turns up about one time in eight.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: shigemizu-interaction-replicates
# Do our best three interactions replicate? Test just those in the test set.
# ```
#
# ```{solution-start} shigemizu-interaction-replicates
# :class: dropdown
# ```

# %%
again = tests.head(3).merge(
    interaction_tests(X_test, test.y, every_pair[:3]),
    on=["first", "second"],
    suffixes=(", training", ", test"),
)
show_table(
    again[["first", "second", "p, training", "p, test"]],
    caption="The best three pairs, tested again in new people.",
)

# %% [markdown]
# In new people a chance finding has a uniform p-value. A real but weak interaction would usually fail
# too, since the test set is a ninth of the size. Replication needs a sample at least as large as the
# one that made the discovery. And a product with age can pass twice and still be false, because the
# curve in age is there in both samples.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: shigemizu-curved-age
# Give the model a curve in age, by adding its square, and test the clinical pairs again.
# ```
#
# ```{solution-start} shigemizu-curved-age
# :class: dropdown
# ```

# %%
pairs = [("age", "male"), ("age", "bmi"), ("male", "bmi")]
curved = X_train.assign(age_squared=(X_train["age"] - 60) ** 2)
p_values = {
    name: interaction_tests(X, train.y, pairs).set_index(["first", "second"])["p"]
    for name, X in {"p, straight in age": X_train, "p, curved in age": curved}.items()
}
show_table(pd.DataFrame(p_values), caption="The clinical pairs, with and without a curve in age.")

# %% [markdown]
# In one cohort a p-value can move either way, and a chance finding stays. Over many cohorts the curve
# removes the excess of age by sex findings. Check the main effects before believing a product.
#
# ```{solution-end}
# ```
