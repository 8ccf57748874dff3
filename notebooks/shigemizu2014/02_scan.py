# %% [markdown]
# # Three ways to rank SNPs
#
# Of more than 400,000 SNPs, which should a model be offered first?
#
# **Aims.** Read a genome-wide scan, rank SNPs by a trend test, by likelihood and by a Bayes factor,
# and see when those rankings can disagree.
#
# From the primer: [genome-wide scans](../primer/03_gwas.py).

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication import association
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.models.selectors import evidence, log_bayes_factor, strongest
from replication.plots import style
from replication.plots.genome import plot_manhattan, plot_qq

paper = Paper("shigemizu2014")
steps, settings = paper.steps, paper.settings

# %% [markdown]
# ## Set the test set aside first
#
# Everything that looks at who is a case, the scan included, uses the training set alone.

# %%
show_source(steps.split_rows)
train, test = steps.split(settings)
paper.compare(
    {
        f"{name}_{who}": number
        for name, part in [("train", train), ("test", test)]
        for who, number in {"people": len(part.y), **part.counts}.items()
    }
)

# %% [markdown]
# ## The scan
#
# The Cochran-Armitage trend test asks whether the share of cases rises with the number of copies of
# an allele. With $n$ people and a correlation $r$ between copies and status, its statistic is
#
# $$ z^2 = n r^2, $$
#
# which is chi-square on one degree of freedom if the SNP has no effect. It needs only six counts:
# the cases and the controls with 0, 1 and 2 copies. So do the other two rankings.

# %%
counts = steps.training_counts(settings)
scan = train.X.variants.assign(P=association.p_from_z(association.trend_z(counts)))
significant = scan[scan["P"] < 5e-8].sort_values("P")
leads = steps.loci(settings, significant).drop_duplicates()

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(8.5, 3.4))
plot_manhattan(ax, scan, labels=leads.to_dict())
paper.figure(
    "fig2",
    figure,
    caption="The trend test in the training set. The line marks genome-wide significance, p = 5e-8.",
    alt="A Manhattan plot of 22 chromosomes. Few towers of SNPs stand clear of the noise.",
)

# %% [markdown]
# Eighteen named loci have sizeable effects here, yet few cross the line. Most stand no higher than the tallest
# peaks of noise. That is the difficulty of this chapter: just below the line, true and false signals
# are mixed. In the paper only *KCNQ1* crossed. We may have a few more, since published odds ratios
# tend to be a little too large.
#
# A QQ plot compares all the p-values with what chance would give. The *inflation factor* is the
# median statistic over its expected value.

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(4.2, 4))
plot_qq(ax, scan["P"])
paper.figure(
    "figS1",
    figure,
    caption="Observed against expected p-values in the training set.",
    alt="A QQ plot that runs slightly above the diagonal and rises away from it at the smallest p-values.",
)

# %%
paper.compare(
    {"inflation": association.genomic_inflation(scan["P"]), "significant_loci": len(leads)}
)

# %% [markdown]
# We planted most of this inflation, by drawing more cases than controls from a slightly different
# subpopulation. Many more weak causal loci would inflate the statistics too, and so would a
# difference between the two arrays that the study used. The paper's one number cannot tell these
# apart.
#
# ## Likelihood, and the Bayes factor
#
# *Sure independence screening* (SIS) fits a logistic regression to each SNP alone, and ranks the
# SNPs by how well their models fit.
#
# The *approximate Bayes factor* (ABF) takes the log odds ratio $\hat\beta$ of that regression and its
# variance $V$. It asks how much likelier this estimate is with no effect than with an effect drawn
# from a normal distribution of variance $W$:
#
# $$ \mathrm{ABF} = \sqrt{\frac{V+W}{V}} \, \exp\left(-\frac{\hat\beta^2}{2V} \, \frac{W}{V+W}\right). $$
#
# A small value favours an effect. The paper takes $W = 0.21^2$, a 95% belief that the odds ratio lies
# between 1/1.5 and 1.5. Unlike a p-value, the result depends on how precise the estimate is, and so
# on the allele frequency.

# %%
strength = {name: evidence(counts, ranking) for ranking, name in steps.RANKINGS.items()}
ranks = pd.DataFrame(strength).rank(ascending=False)

# %% tags=["hide-input"]
best = ranks[ranks["Trend test"] <= 200]
copies = counts[best.index, :, :3].sum(axis=1)
frequency = copies @ [0, 0.5, 1] / copies.sum(axis=1)

figure, axes = plt.subplots(1, 2, figsize=(8.5, 3.7), sharex=True, sharey=True)
for ax, name in zip(axes, ["SIS", "ABF"], strict=True):
    ax.axline((1, 1), (10, 10), color=style.GREY, linewidth=0.7, zorder=0)
    points = ax.scatter(
        best["Trend test"], best[name], c=np.minimum(frequency, 1 - frequency), s=14
    )
    ax.set(xscale="log", yscale="log", xlabel="Rank by the trend test", ylabel=f"Rank by {name}")
figure.colorbar(points, label="Minor allele frequency")
show_figure(
    figure,
    caption="The trend test's top 200 SNPs, and their places in the other two rankings.",
    alt="Two scatter plots of rank against rank. In both, the points lie close to the diagonal.",
)

# %% [markdown]
# The three are nearly one ranking. In large samples the score test, likelihood-ratio test and Wald
# test behind them agree, and with no rare SNPs left, $V$ varies too little for the prior to matter much.
# We should not expect the choice among them to change a prediction.
#
# ## One signal, many SNPs
#
# The neighbours of a causal SNP are correlated with it (they are in *linkage disequilibrium*, or LD),
# so one locus can fill the top of a ranking. The paper's optional filter drops a SNP whose squared
# correlation with another exceeds 0.8 in a Japanese reference panel. We go down the ranking, and keep
# the better SNP of each such pair within 250 kb.

# %%
top = steps.fitted_selector(settings, "abf", filtered=True, size=10)
beta, se = association.logistic_from_counts(counts[top.selected_])

# %% tags=["hide-input"]
table = pd.DataFrame(
    {
        "SNP": top.variants_["ID"],
        "Locus": steps.loci(settings, top.variants_),
        "Rank before the filter": ranks["ABF"].to_numpy()[top.selected_].astype(int),
        "Frequency": top.means_ / 2,
        "Odds ratio": np.exp(beta),
        "p": scan["P"].to_numpy()[top.selected_],
        "ABF": np.exp(log_bayes_factor(beta, se)),
    }
)
paper.table(
    "tableS1",
    table,
    caption="The top ten SNPs by Bayes factor, after the r² filter. Frequency and odds ratio are those of the counted allele. Our copy of the paper lacks this table, so there is nothing to compare it with.",
    formats={"Frequency": "{:.2f}", "Odds ratio": "{:.2f}", "p": "{:.1e}", "ABF": "{:.1e}"},
)

# %% [markdown]
# A locus can still appear more than once, as *KCNQ1* and *CDKAL1* do in the paper, because an $r^2$
# below 0.8 is far from independence. A row labelled by position is near no known gene.
#
# ## Exercises
#
# ```{exercise}
# :label: shigemizu-chance-hits
# Two of the paper's seven loci were not known diabetes genes. How strong a hit can chance supply?
# Shuffle the training set's status, scan again, and compare the smallest p-values with Table S1.
# ```
#
# ```{solution-start} shigemizu-chance-hits
# :class: dropdown
# ```

# %%
shuffled = np.random.default_rng(settings.seed).permutation(train.y)
noise = association.trend_test(train.X, shuffled).nsmallest(20, "P")
noise = noise.assign(Locus=steps.loci(settings, noise)).drop_duplicates("Locus").head(3)
show_table(
    noise[["Locus", "P"]],
    caption="The best three loci when status is shuffled.",
    formats={"P": "{:.1e}"},
)

# %% [markdown]
# The best of some 400,000 null tests has a p-value of the order of 1/400,000, which competes with all
# but the strongest real loci. Most places in a genome are near some gene with a plausible story, so
# only replication can tell such a hit from a real one.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: shigemizu-prior
# Does the prior ever matter? Rank by ABF with a prior standard deviation of 0.02, 0.21 and 2, and
# find the mean minor allele frequency of the top 100 SNPs.
# ```
#
# ```{solution-start} shigemizu-prior
# :class: dropdown
# ```

# %%
for prior_sd in (0.02, 0.21, 2):
    chosen = strongest(evidence(counts, "abf", prior_sd), scan["ID"], 100)
    copies = counts[chosen, :, :3].sum(axis=1)
    frequency = copies @ [0, 0.5, 1] / copies.sum(axis=1)
    print(f"prior SD {prior_sd}: mean MAF {np.minimum(frequency, 1 - frequency).mean():.3f}")

# %% [markdown]
# An uncommon SNP can reach a large $z$ only with a large estimate. A prior that expects tiny effects
# disbelieves it, and so prefers common SNPs. A wide prior leans slightly the other way.
#
# ```{solution-end}
# ```
