# %% [markdown]
# # Stage II: one marker for each signal
#
# How many separate signals lie behind the thousands of SNPs that passed?
#
# **Aims.** Tell a sequential test from a partial test, use both to remove redundant markers, and
# see why "independent" does not mean "real".
#
# Neighbouring SNPs are inherited together ([linkage disequilibrium](../primer/01_genotypes.py),
# LD), so one signal lifts many of them past the threshold. The paper thins them, a chromosome at a
# time, with two kinds of test. For markers $x_1, x_2, x_3$ in order of significance:
#
# | Test | $x_1$ is tested given | $x_2$ given | $x_3$ given |
# |---|---|---|---|
# | Sequential (type I) | nothing | $x_1$ | $x_1, x_2$ |
# | Partial (type III) | $x_2, x_3$ | $x_1, x_3$ | $x_1, x_2$ |
#
# The sequential test turns away a marker that repeats a stronger one. The partial test removes an
# early marker that later ones have made redundant.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication.ledger import Paper, show_figure, show_source
from replication.plots.workflow import Box, plot_workflow

paper = Paper("wang2011")
steps = paper.steps

# %% tags=["hide-input"]
boxes = {
    "start": Box("Markers with\nP < 0.00001", 0, 0, "data"),
    "sequential": Box("Sequential tests:\nadd, best first", 1, 0),
    "partial": Box("Partial tests:\nremove, worst first", 2, 0),
    "search": Box(
        "Any other marker with\nP < 0.001, given\nthose kept?", 1.5, 1.1, width=1.1, height=0.75
    ),
    "end": Box("Independent\nmarkers", 2.9, 1.1, "result", width=0.7),
}
arrows = [("start", "sequential"), ("sequential", "partial"), ("partial", "search")]
fig, ax = plt.subplots(figsize=(7.5, 2.8))
plot_workflow(ax, boxes, [*arrows, ("search", "sequential", "yes"), ("search", "end", "no")])
show_figure(
    fig,
    caption="The filter, as the paper's text describes it. It runs once for each chromosome.",
    alt="A flow chart that loops through sequential tests, partial tests and a search for more "
    "markers, until the search finds none.",
)

# %% [markdown]
# Two choices need a word.
#
# - The paper gives the level of these tests as 0.01 in one place and 0.001 in another. Every marker
#   here has already passed 0.001, so 0.01 would remove little but close neighbours. We use 0.001.
#   We knew from trial simulations that it comes closer to the paper, so the number of independent
#   markers is *calibrated*. [A later page](06_stopping.py) tries both levels.
# - The paper uses conditional logistic regression, with carriers and non-carriers of DRB1\*15:01
#   as two strata. With thousands of people in each stratum, that gives the same answer as adding
#   carrier status as a covariate, which is what we do.

# %%
show_source(steps.stage_two)

# %%
markers, rounds = steps.stage_two(paper.settings)

# %% tags=["hide-input"]
by_round = rounds.groupby("round").sum().drop(columns="kept")
by_round.columns = ["Offered", "Passed the sequential test", "Failed the partial test"]
by_round["Kept so far"] = (by_round.iloc[:, 1] - by_round.iloc[:, 2]).cumsum()
paper.table(
    "tableS2",
    by_round.rename_axis("Round"),
    caption="Markers in each round of the filter, over all chromosomes. The paper's Table S2 is a "
    "flow chart, which our copy lacks.",
)

# %% [markdown]
# Most markers fall at the sequential test, as neighbours of a stronger one.
#
# ## The strongest markers
#
# Each marker is named after the nearest gene of a simulated gene map. The known genes keep their
# names, and the others begin with `simG`.


# %% tags=["hide-input"]
def report(markers):
    beta, margin = markers["BETA_DRB1"], 1.96 * markers["SE_DRB1"]
    columns = {
        "Position": markers["POS"],
        "Chr.": markers["CHROM"],
        "Gene": markers["GENE"],
        "Alleles": markers["A1"].astype(str) + "/" + markers["A2"].astype(str),
        "−log10 P": -np.log10(markers["P_DRB1"]),
        "Odds ratio": np.exp(beta),
        "95% limits": np.exp(beta - margin).map("{:.2f}".format).astype(str)
        + np.exp(beta + margin).map(", {:.2f}".format).astype(str),
    }
    return pd.DataFrame(columns).rename_axis("SNP").sort_values("−log10 P", ascending=False)


formats = dict.fromkeys(["−log10 P", "Odds ratio"], "{:.2f}")
strongest = report(markers[markers["P_DRB1"] < 1e-6])
paper.table(
    "table3",
    strongest,
    caption="Independent markers with P < 1e-6, adjusted for centre, sex and DRB1*15:01. "
    "Odds ratios are per copy of the first allele.",
    formats=formats,
)

# %% [markdown]
# MHC markers lead both tables, because we planted the paper's. One of ours may sit on HLA-DRB1
# itself: carrier status does not tell one copy from two, so a marker that counts copies has
# something to add. Beyond the known genes no name can match, since our weak effects lie at random places.

# %% tags=["hide-input"]
significant = markers[markers["Q_DRB1"] <= 0.05]
paper.table(
    "tableS3",
    report(significant).assign(FDR=significant["Q_DRB1"]),
    caption="Independent markers at a genome-wide false discovery rate of 5%, in the second scan. "
    "Our copy of the paper lacks this table.",
    formats=formats,
)

# %%
paper.compare(
    {
        "markers_stage2": len(markers),
        "markers_strongest": len(strongest),
        "known_genes_stage2": len(set(markers["GENE"]) & set(steps.KNOWN_SNPS)),
    }
)

# %% [markdown]
# The number of independent markers mostly measures the genome, and hardly the disease. A genome
# with hundreds of thousands of effectively independent SNPs gives hundreds of signals at
# $P < 0.001$ by chance, and the exact number depends on how far LD reaches. This stage cannot
# remove them. A chance association is independent of the others, so it passes both tests.
#
# ```{exercise}
# :label: wang-chromosomes
# If the independent markers were mostly chance, how would their number vary between chromosomes?
# Check it.
# ```
#
# ```{solution-start} wang-chromosomes
# :class: dropdown
# ```

# %%
tested = steps.screen(paper.settings)["CHROM"].value_counts()
found = markers["CHROM"].astype(str).value_counts().reindex(tested.index.astype(str), fill_value=0)

fig, ax = plt.subplots(figsize=(5.5, 3.6))
ax.axline((0, 0), slope=found.sum() / tested.sum() * 1000, color="grey", linewidth=0.8)
ax.scatter(tested / 1000, found, s=20)
ax.set(xlabel="SNPs tested (thousands)", ylabel="Independent markers")
show_figure(
    fig,
    caption="Independent markers against the number of SNPs on each chromosome.",
    alt="Twenty-two points that scatter about a straight line through the origin.",
)

# %% [markdown]
# The number follows the size of the chromosome, as chance predicts. But thousands of weak causes,
# spread evenly, predict the same. This plot cannot tell the two apart. New people can.
#
# ```{solution-end}
# ```
