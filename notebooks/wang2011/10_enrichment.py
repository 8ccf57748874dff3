# %% [markdown]
# # Gene-set enrichment
#
# The paper's 350 genes are rich in cell adhesion and the development of the nervous system. Does
# that show that the markers are real?
#
# **Aims.** Test a list of genes against gene sets, see how long genes create enrichment from random
# SNPs, and correct for it.
#
# A *gene set* is a list of genes that share a function, such as one from the Gene Ontology, a
# public catalogue of what genes do.
# Suppose that a set holds $K$ of the genome's $N$ genes, and that $k$ of our $n$ genes are in it.
# If our genes were drawn with equal chances, then
#
# $$P = \sum_{j \ge k} \binom{K}{j}\binom{N-K}{n-j} \Big/ \binom{N}{n},$$
#
# which is Fisher's one-sided exact test. The paper's programs use this test or a close relative,
# and adjust for the number of sets. We adjust by the false discovery rate.
#
# Our genes and sets are simulated, so **this page shows the method and has nothing to be compared
# with**. Genes vary in length about as human genes do. Of 500 sets, about one in twenty favours
# long genes and as many favour short ones. None has anything to do with the disease. We add one set
# that does: the 16 named genes, with 44 others.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns

from data_sim.genes import simulate_gene_sets
from replication.enrichment import enrich, enrich_by_resampling, nearest_genes
from replication.ledger import Paper, show_figure, show_table
from replication.runtime import random_stream

paper = Paper("wang2011")
steps = paper.steps
genes = steps.genes(paper.settings)
rng = random_stream(paper.settings.seed, "enrichment")

sets = simulate_gene_sets(genes, paper.settings.seed)
unnamed = genes["GENE"].str.startswith("simG")
others = genes.loc[unnamed, "GENE"].sample(44, random_state=rng)
sets["simRisk"] = ("the named risk genes", frozenset([*genes.loc[~unnamed, "GENE"], *others]))

# %%
markers, _ = steps.stage_two(paper.settings)
gene_of = {**markers["GENE"], steps.CARRIER: "HLA-DRB1"}
listed = {gene_of[marker] for marker in steps.profile(paper.settings)}
fisher = enrich(listed, sets, background=genes["GENE"])

# %% tags=["hide-input"]
headings = {
    "description": "Made of",
    "size": "Genes",
    "overlap": "In our list",
    "expected": "Expected",
    "p": "P",
    "q": "FDR",
}
formats = {"Expected": "{:.1f}", "P": "{:.1e}", "FDR": "{:.2g}"}
paper.table(
    "table6",
    fisher.head(15)[list(headings)].rename(columns=headings).rename_axis("Set"),
    caption="The 15 simulated sets most enriched among the profile's genes. The paper's sets are "
    "real, so its table below is for reference only.",
    formats=formats,
)

# %% [markdown]
# The risk set deserves its place. The others near the top do not, and they are the sets of long
# genes.
#
# ## Enrichment from random SNPs
#
# The test assumes that every gene is equally likely to be listed. But we did not draw genes. We
# drew SNPs and took their genes, and a gene of a million bases holds far more SNPs than one of ten
# thousand. So let us skip the disease altogether, and draw 350 SNPs at random.

# %%
snp_genes = nearest_genes(steps.screen(paper.settings), genes)
random_lists = {
    "350 random SNPs": [snp_genes.iloc[rng.choice(len(snp_genes), 350)] for _ in range(10)],
    "350 random genes": [genes["GENE"].sample(350, random_state=rng) for _ in range(10)],
}
found = {
    name: [(enrich(chosen, sets, genes["GENE"])["q"] < 0.05).sum() for chosen in lists]
    for name, lists in random_lists.items()
}

# %% tags=["hide-input"]
summary = (
    pd.DataFrame(found)
    .agg(["min", "median", "max"])
    .T.set_axis(["Fewest", "Median", "Most"], axis=1)
)
show_table(
    summary.rename_axis("List"),
    caption="Sets enriched at an FDR of 5%, in ten random lists of each kind.",
    formats=dict.fromkeys(summary, "{:g}"),
)

# %% [markdown]
# Random genes enrich next to nothing, as they should. Random SNPs enrich sets with ease. The false
# discovery rate is no protection, because the P-values that go into it are wrong.
#
# ## A fair comparison
#
# The cure is to imitate the way the list was made. We draw many lists of the same length through
# random SNPs, and ask how often they overlap a set as much as ours does.

# %%
draws = paper.settings.by_effort(quick=2_000, standard=20_000, full=100_000)
fair = enrich_by_resampling(listed, sets, snp_genes, rng, draws)

# %% tags=["hide-input"]
length = (genes["END"] - genes["START"]).set_axis(genes["GENE"]) / 1000
results = pd.DataFrame({"Fisher's test": fisher["p"], "Resampling SNPs": fair["p"]}).dropna()
mean_length = [length[list(sets[name][1])].mean() for name in results.index]

fig, axes = plt.subplots(1, 2, figsize=(8, 3.8), sharey=True)
kind = fisher.loc[results.index, "description"].rename("Made of")
for ax, (test, p) in zip(axes, results.items(), strict=True):
    sns.scatterplot(
        x=mean_length, y=-np.log10(p), hue=kind, style=kind, legend=ax is axes[1], ax=ax
    )
    ax.set(title=test, xscale="log", xlabel="Mean gene length (kb)", ylabel="−log10 P")
sns.move_legend(axes[1], "upper left", ncols=2, columnspacing=0.5, handletextpad=0)
axes[1].set_ylim(top=max(axes[1].get_ylim()[1], 1.5 * np.log10(draws)))
show_figure(
    fig,
    caption=f"Every set, by both tests. With {draws:,} draws, resampling cannot give a P "
    f"below {1 / draws:.0e}.",
    alt="Under Fisher's test the sets of long genes rise far above the rest. Under resampling they "
    "fall back, and only the set of risk genes stands out.",
)

# %% [markdown]
# The long-gene sets fall back among the others, and the risk set stays.
#
# We planted this mechanism, so it proves nothing about the paper's list. It is a live explanation,
# though. The list includes NRXN1, NRXN3, GRM8 and GRIK4, and genes of the nervous system are among
# the longest in the genome. A real role for those pathways would give the same table, and Fisher's
# test cannot tell the two apart. The paper's immune sets have another weakness: several HLA genes
# lie side by side, so one region can count several times.
#
# The same functions take a real list of genes. `replication.enrichment.read_gmt` reads real sets
# from a GMT file, the usual format for them.
#
# ```{exercise}
# :label: wang-gene-length
# Without any gene sets, how could the authors of such a study check their list for this bias? Try
# it.
# ```
#
# ```{solution-start} wang-gene-length
# :class: dropdown
# ```

# %%
compared = {
    "All genes": genes["GENE"],
    "The profile's": listed,
    "Those of random SNPs": random_lists["350 random SNPs"][0],
}
for name, chosen in compared.items():
    print(f"{name}: mean length {length[list(chosen)].mean():.0f} kb")

# %% [markdown]
# Compare the lengths. The profile's genes are far longer than the average gene, and about as long
# as those that random SNPs fall in.
#
# ```{solution-end}
# ```
