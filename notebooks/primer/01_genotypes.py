# %% [markdown]
# # Genotypes, Hardy-Weinberg and LD
#
# What does a genetic data set look like, and what patterns does it hold before any disease enters?
#
# **Aims.** Read a genotype matrix. Predict genotype counts from an allele frequency. Explain why
# one SNP can stand in for its neighbours.
#
# ## From DNA to a matrix
#
# Two people's genomes agree at nearly every position. A **SNP** (single-nucleotide polymorphism,
# said "snip") is a position at which two letters are both common, such as A and G. The two letters
# are its **alleles**.
#
# You have two copies of each of the 22 numbered chromosomes, one from each parent. So at each SNP
# you carry two alleles: your **genotype**. We choose one allele, call it `A1`, and count it. A
# genotype is then 0, 1 or 2, and a study is a matrix of people by SNPs.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import association
from replication.ledger import Lesson, show_figure, show_table

lesson = Lesson("primer")
study = data_sim.load(lesson.folder / "study.toml", lesson.settings)
genotypes = study.cohort("volunteers", stored=True).genotypes
print(genotypes)

# %% [markdown]
# A **variant**, or **marker**, is any place at which genomes differ; ours are all SNPs. Reading one in a
# person is called **typing** it, and the result is a **call**. A *hard* call is a definite 0, 1 or 2.
# `IID` is a person's identifier.

# %%
show_table(
    genotypes.variants.head(4)[["CHROM", "POS", "ID", "A1", "A2"]],
    caption="Each SNP has a chromosome, a position on it, a name and two alleles.",
)
show_table(
    genotypes[:5, :4].to_frame().astype(int), caption="Copies of A1 in the first five people."
)

# %% [markdown]
# A person with a 1 has one of each allele and is **heterozygous**. A person with 0 or 2 is
# **homozygous**. Which allele we count is arbitrary: counting the other turns $x$ into $2 - x$, and
# reverses the sign of any effect. Mixing the two up is the commonest error in the field.
#
# ## Hardy-Weinberg proportions
#
# The **allele frequency** $p$ is the share of chromosomes that carry `A1`, which is half the mean
# genotype. The smaller of $p$ and $1-p$ is the **minor allele frequency** (MAF).
#
# If parents pair without regard to the SNP, a person's two alleles are independent draws. The
# genotype is then binomial:
#
# $$P(0) = (1-p)^2, \qquad P(1) = 2p(1-p), \qquad P(2) = p^2.$$

# %%
counts = association.genotype_counts(genotypes[:, ::100])[:, 0, :3]
shares = counts / counts.sum(axis=1, keepdims=True)
frequency = shares[:, 1] / 2 + shares[:, 2]

p = np.linspace(0, 1, 101)

# %% tags=["hide-input"]
figure, ax = plt.subplots()
for copies, expected in enumerate([(1 - p) ** 2, 2 * p * (1 - p), p**2]):
    ax.scatter(frequency, shares[:, copies], s=9, marker="os^"[copies], label=f"genotype {copies}")
    ax.plot(p, expected, color="black", lw=0.7)
ax.set(xlabel="Frequency of A1", ylabel="Share of people")
ax.legend(loc="upper center", markerscale=2)
show_figure(
    figure,
    caption="Genotype shares at 1,000 SNPs (points) and the Hardy-Weinberg proportions (lines).",
    alt="Three sets of points follow three curves: one falling, one arched and one rising.",
)

# %% [markdown]
# The points hug the curves, and in real data they do too. A SNP far from its curve has usually been
# misread by the laboratory, so this simple law serves as a quality check.
#
# ## Linkage disequilibrium
#
# Chromosomes are passed on in long pieces. They are cut and rejoined (**recombination**) only about
# once or twice in each generation, so alleles that lie close together stay together for thousands
# of years. A run of alleles on one chromosome is a **haplotype**.
#
# The result is that nearby SNPs are correlated. This is **linkage disequilibrium** (LD), and we
# measure it by $r^2$, the squared correlation of two columns of the matrix.

# %%
variants = genotypes.variants
region = genotypes[:, (variants["CHROM"] == "2") & variants["POS"].between(59.5e6, 60.5e6)]
r2 = association.r2(region)
kilobases = region.variants["POS"].to_numpy() / 1000
pairs = np.triu_indices(len(r2), k=1)
distance = kilobases[pairs[1]] - kilobases[pairs[0]]
decay = pd.Series(r2[pairs]).groupby(distance // 10 * 10 + 5).mean()

# %% tags=["hide-input"]
figure, (left, right) = plt.subplots(1, 2, figsize=(8, 3.4))
figure.colorbar(left.imshow(r2, cmap="Blues", vmin=0, vmax=1), label="$r^2$")
left.set(xlabel="SNP, in order of position", ylabel="SNP")
right.plot(decay.loc[:400])
right.set(xlabel="Distance (thousands of letters, kb)", ylabel="Mean $r^2$", ylim=(0, None))
show_figure(
    figure,
    caption="LD in a stretch of a million letters: every pair of SNPs (left), and the mean by distance (right).",
    alt="A heat map with dark patches along its diagonal, and a curve that falls towards zero with distance.",
)

# %% [markdown]
# LD is why genome-wide studies are affordable. An **array** reads only a few hundred thousand of the
# millions of common SNPs, but most of the others have a correlated neighbour on it, a **tag SNP**.
# Unread SNPs can even be predicted from their neighbours. That is **imputation**, and it gives a
# **dosage**: an expected count between 0 and 2.
#
# LD has a price. A SNP that is associated with a disease need not cause it. It only marks a
# **locus**, a region in which something does.
#
# One region is exceptional. The **MHC** on chromosome 6 holds the **HLA** genes, which show
# fragments of proteins to the immune system. They have many alleles each, and LD that reaches for
# millions of letters. Three of this book's four diseases have their largest effects there.
#
# ```{exercise}
# :label: primer-carriers
# A risk allele has frequency 0.1. What share of people carry at least one copy, and what share of
# those carriers have two?
# ```
#
# ```{solution-start} primer-carriers
# :class: dropdown
# ```

# %%
carriers = 1 - 0.9**2
print(f"{carriers:.0%} are carriers, and {0.1**2 / carriers:.1%} of them have two copies.")

# %% [markdown]
# An uncommon allele is nearly always seen in heterozygotes. Studies therefore say little about its
# homozygotes, and usually assume that the second copy adds as much as the first.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-wahlund
# Two populations have allele frequencies 0.1 and 0.7, and each is in Hardy-Weinberg proportions.
# Is an equal mixture of them?
# ```
#
# ```{solution-start} primer-wahlund
# :class: dropdown
# ```

# %%
p = np.array([0.1, 0.7])
print(
    f"Heterozygotes: {np.mean(2 * p * (1 - p)):.2f} in the mixture, {2 * p.mean() * (1 - p.mean()):.2f} expected."
)

# %% [markdown]
# No: a mixture has too few heterozygotes. A failed Hardy-Weinberg test can signal mixed ancestry as
# well as a laboratory fault.
#
# ```{solution-end}
# ```
