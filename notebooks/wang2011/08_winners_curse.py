# %% [markdown]
# # Which markers are real?
#
# How many of the 350 markers have anything to do with the disease, and how large are their effects?
#
# **Aims.** Use the simulator's truth to sort the markers, and measure the winner's curse.
#
# This page does what no real study can: it opens `study.truth`. Nothing learned here goes back into
# the analysis.
#
# A marker need not be causal to be real. It may *tag* a causal SNP through LD. We call a marker
# real if its squared correlation with a causal SNP within 1 Mb is at least 0.2. The bar is low,
# so we also apply it to SNPs drawn at random.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from scipy import stats

from replication import association
from replication.ledger import Paper, show_figure, show_table
from replication.plots.effects import plot_effects
from replication.plots.style import BLUE, GREY, VERMILION
from replication.runtime import random_stream

paper = Paper("wang2011")
steps = paper.steps
study = steps.study(paper.settings)
genotypes = study.cohort("validation").genotypes
markers, _ = steps.stage_two(paper.settings)
profile = steps.profile(paper.settings)
snps = markers[markers.index.isin(profile)]

# %%
truth = study.truth.variants
causes = truth[truth["log_odds"] != 0].set_index("ID")
causal_genotypes = genotypes[:, genotypes.variants["ID"].isin(causes.index).to_numpy()].load()
causes = causes.loc[causal_genotypes.variants["ID"]]
KINDS = ["A named locus", "A background SNP", "Nothing"]


def tagged(rows):
    chosen = genotypes[:, rows]
    chromosome, position = (chosen.variants[[column]].to_numpy() for column in ["CHROM", "POS"])
    distance = abs(position - causes["POS"].to_numpy())
    near = (chromosome == causes["CHROM"].to_numpy()) & (distance <= 1e6)
    tags = near & (association.r2(chosen, causal_genotypes) >= 0.2)
    named = tags[:, causes["kind"] != "background"]
    return pd.Categorical(
        np.select([named.any(axis=1), tags.any(axis=1)], KINDS[:2], KINDS[2]), KINDS
    )


kinds = tagged(snps["ROW"].to_numpy())
rng = random_stream(paper.settings.seed, "random markers")
by_chance = tagged(np.sort(rng.choice(genotypes.shape[1], 2000, replace=False)))
counts = pd.DataFrame(
    {
        "Selected SNPs": kinds.value_counts(),
        "As many random SNPs": by_chance.value_counts() / 2000 * len(snps),
    }
)
show_table(
    counts.rename_axis("In LD with"),
    caption="What the profile's SNPs tag. The named loci are the twelve genes and the four MHC "
    "signals.",
    formats={"As many random SNPs": "{:.1f}"},
)

# %% [markdown]
# Selection does better than chance, yet most of the profile tags nothing. Those markers were chosen
# for their luck, or for following the hidden ancestry. How many are real depends on the background
# that we assumed. What follows from the paper's design is that hundreds are not.
#
# ## The winner's curse
#
# An estimate is the true effect plus an error. Keeping only the significant estimates keeps those
# whose error happened to point away from zero. This is the
# [winner's curse](../primer/06_leakage.py). New people bring new errors, so they show the effects
# as they are.

# %%
people = steps.people(paper.settings, "validation")
again = association.logistic_scan(
    genotypes[:, snps["ROW"].to_numpy()], people["status"], people[["female", steps.CARRIER]]
)
effects = pd.DataFrame(
    {"discovery": snps["BETA_DRB1"], "validation": again["BETA"].to_numpy(), "In LD with": kinds}
)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6.5, 4.6))
ax.axline((0, 0), slope=1, color="black", linewidth=0.8, linestyle=":")
ax.axhline(0, color="black", linewidth=0.8)
sns.scatterplot(
    effects.sort_values("In LD with", ascending=False),
    x="discovery",
    y="validation",
    hue="In LD with",
    style="In LD with",
    palette=dict(zip(KINDS, [VERMILION, BLUE, GREY], strict=True)),
    alpha=0.8,
    ax=ax,
)
ax.set(xlabel="Log odds ratio, discovery set", ylabel="Log odds ratio, validation set")
show_figure(
    fig,
    caption="Each SNP of the profile, tested alone in both sets. Unbiased estimates would follow "
    "the dotted line.",
    alt="Two clouds of points, left and right of zero, which lie along the horizontal axis. "
    "Only the few markers of named loci lie near the diagonal.",
)

# %% [markdown]
# The gap in the middle is the threshold: no small estimate could be selected. In the validation set
# the markers that tag nothing scatter about zero, and those of the background keep only a part of
# their effect. The named loci were strong enough to pass with little luck, and keep most of theirs.
#
# ## Three genes in Table 3
#
# The paper's Table 3 lists markers with $P < 10^{-6}$, among them CD6, CD58 and IL7R. Its odds
# ratios are all larger than the literature's, which we planted. Could selection explain that?
#
# An estimate $\hat\beta$ is about normal around the true $\beta$, with standard error $s$. To be
# listed it must exceed $4.89\,s$, so a listed estimate follows a normal distribution cut off there.
# With $\phi$ and $\Phi$ the normal density and distribution function,
#
# $$E[\hat\beta \mid \text{listed}] = \beta + s\,\frac{\phi(c)}{1 - \Phi(c)}, \qquad c = 4.89 - \beta / s.$$

# %%
genes = ["CD6", "CD58", "IL7R"]
discovery = steps.people(paper.settings, "discovery")
fits = pd.DataFrame(
    [steps.fit(discovery, [steps.CARRIER, gene]).summary().loc[gene] for gene in genes]
)
planted, se = truth.loc[genes, "log_odds"], fits["se"]
cut = stats.norm.isf(1e-6 / 2) - planted / se
listed = stats.truncnorm(cut, np.inf, planted, se)

# %% tags=["hide-input"]
# The paper counts the protective allele of CD58, so turn every odds ratio towards risk.
table3 = paper.spec.tables["table3"]
printed = pd.DataFrame(table3.rows, columns=table3.columns).set_index("Gene")
printed = printed.loc[genes, ["Odds ratio", "Lower limit", "Upper limit"]].astype(float)
# The paper counts the protective allele of CD58, so turn every odds ratio towards risk.
printed = np.sort(abs(np.log(printed)), axis=1)[:, [1, 0, 2]]

columns = ["estimate", "low", "high"]
estimates = {
    "Planted": planted.to_frame("estimate"),
    "Ours, listed or not": fits[columns],
    "Expected if listed": pd.DataFrame(
        np.transpose([listed.mean(), *listed.interval(0.95)]), genes, columns
    ),
    "Published": pd.DataFrame(printed, genes, columns),
}
fig, ax = plt.subplots(figsize=(7, 3.6))
plot_effects(
    ax,
    {name: np.exp(table) for name, table in estimates.items()},
    "Odds ratio of the risk allele",
    1,
)
sns.move_legend(ax, "upper left", bbox_to_anchor=(1, 1))
show_figure(
    fig,
    caption="Odds ratios of three known genes. Bars are 95% confidence intervals, or for the "
    "expected value the range that holds 95% of listed estimates.",
    alt="For each gene the published odds ratio lies above the planted one, and near the value "
    "expected of an estimate that passed the threshold.",
)

# %% tags=["hide-input"]
table = pd.DataFrame({name: np.exp(table["estimate"]) for name, table in estimates.items()})
show_table(
    table.assign(**{"Chance of being listed": stats.norm.sf(cut)}).rename_axis("Gene"),
    caption="The same odds ratios, with each gene's chance of reaching P < 1e-6.",
    formats=dict.fromkeys(table, "{:.2f}") | {"Chance of being listed": "{:.0%}"},
)

# %% [markdown]
# Our own estimates are unbiased, because we chose these genes before looking. Had they been listed,
# they would have been about as large as the paper's.
#
# The curse is not the only explanation. All three were unlikely to be listed, and Table 3 names
# other SNPs than the literature does, which may tag the causal variants better.
#
# ```{exercise}
# :label: wang-signs
# A real study has no truth to open, but it can count how many markers have the same direction of
# effect in both sets. What share do you expect if all are false? Estimate from it how many are
# real.
# ```
#
# ```{solution-start} wang-signs
# :class: dropdown
# ```

# %%
agree = (np.sign(effects["discovery"]) == np.sign(effects["validation"])).sum()
print(f"{agree} of {len(effects)} agree, which suggests {2 * agree - len(effects)} real markers")
print(f"Its standard error is about {np.sqrt(len(effects)):.0f}")
print(f"The truth: {(kinds != 'Nothing').sum()} tag a causal SNP")

# %% [markdown]
# False markers agree half of the time. If real ones always agreed, their number would be the
# agreements minus the disagreements. Weak real effects often flip too, so this tends to count too
# few, and it is noisy. But it needs no weights, and refitting cannot flatter it.
#
# ```{solution-end}
# ```
