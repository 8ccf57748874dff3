# %% [markdown]
# # The simulated genome
#
# Three of our papers searched whole genomes that we cannot have. What do we put in their place, and
# how far can it be trusted?
#
# **Aims.** See how the simulator makes linkage disequilibrium. Compare it with a real chromosome.
# Check that standard analyses find what was planted. Know what the model leaves out.
#
# False leads, the winner's curse and overfitting appear only among hundreds of thousands of
# correlated SNPs. So the book needs genomes of full size. A simulated one has an advantage, too: we
# know the right answers. On this page we look at them, through `study.truth`, after each analysis.
#
# ## People first, then their genomes
#
# The simulator starts with the few **causal loci**. A person's risk follows a logistic model,
#
# $$\log \frac{P(\text{disease})}{1 - P(\text{disease})} = \alpha + \sum_j \beta_j x_j,$$
#
# where $x_j$ counts the copies of an allele at locus $j$, and $\alpha$ gives the stated prevalence.
# At HLA, each pair of haplotypes has its own term. Cases and controls are drawn from this model.
#
# All other SNPs are filled in afterwards. They have no effect, but those near a causal locus are
# inherited with it. That correlation is **linkage disequilibrium** (LD), and two rules produce it:
#
# 1. Each chromosome copy, or **haplotype**, is a mosaic of 256 founders. At each of a series of
#    recombination points, a quarter of the haplotypes switch to a random founder.
# 2. The founders stand in a circle, and each SNP's allele is carried by one arc of the circle.
#    Neighbouring SNPs often have the same arc, or nearly.
#
# Here are the two rules in miniature, with eight founders.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import association, evaluation
from replication.ledger import Lesson, show_figure, show_table
from replication.plots import style
from replication.plots.effects import plot_effects
from replication.plots.genome import plot_manhattan, plot_pca, plot_qq, plot_regional
from replication.runtime import random_stream

lesson = Lesson("genome")

# %%
rng = random_stream(lesson.settings.seed, "miniature")

founder = rng.integers(8, size=(20, 12))  # haplotypes x stretches between recombination points
for stretch in range(1, 12):
    stays = rng.random(20) > 0.25
    founder[stays, stretch] = founder[stays, stretch - 1]
founder = founder.repeat(6, axis=1)  # six SNPs a stretch
start, width = rng.integers(8, size=24).repeat(3), rng.integers(1, 5, size=24).repeat(3)
allele = (founder - start) % 8 < width

# %% tags=["hide-input"]
figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 2.8), sharey=True)
left.imshow(founder, aspect="auto", interpolation="nearest")
right.imshow(allele, aspect="auto", interpolation="nearest", cmap="Greys")
left.set(title="Hidden: the founder", xlabel="SNP", ylabel="Haplotype", yticks=[])
right.set(title="Seen: the allele", xlabel="SNP")
show_figure(
    figure,
    caption="Twenty haplotypes. Each colour is a founder, and black marks the counted allele.",
    alt="Rows made of coloured runs of varying length, beside the black and white pattern of alleles that they produce.",
)

# %% [markdown]
# Two SNPs close together mostly see the same founder, so their alleles are correlated. Further
# apart, more haplotypes have switched, and the correlation fades.
#
# At a causal locus the alleles were drawn first. There, each haplotype is given a founder who carries
# its allele, and the mosaic grows outward in both directions.
#
# ## Beside a real chromosome
#
# We simulate chromosome 22 with as many people and SNPs as an extract of the 1000 Genomes Project's
# Europeans, distributed with [magenpy](https://github.com/shz9/magenpy). LD is measured by $r^2$,
# the squared correlation of two SNPs' allele counts.

# %%
panel = data_sim.load(lesson.folder / "chromosome22.toml", lesson.settings).cohort("panel")
steps = lesson.steps
real, ours = steps.REAL, steps.summarise(panel.genotypes)

# %% tags=["hide-input"]
kilobases = np.convolve(steps.KILOBASES, [0.5, 0.5], "valid")
bands = [
    f"{100 * low:.0f}–{100 * high:.0f}"
    for low, high in zip(steps.FREQUENCIES, steps.FREQUENCIES[1:], strict=False)
]

figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.2))
for summary, label, line in [
    (real, "1000 Genomes", {"color": style.BLACK, "marker": "s", "ls": "--"}),
    (ours, "Simulated", {"color": style.OURS, "marker": "o"}),
]:
    left.semilogx(kilobases, summary["decay"], label=label, **line)
    right.plot(bands, summary["spectrum"], **line)
left.set(xlabel="Distance (kb)", ylabel="Mean $r^2$", ylim=0)
right.set(xlabel="Minor allele frequency (%)", ylabel="Share of SNPs", ylim=(0, 0.3))
left.legend()
show_figure(
    figure,
    caption="The decay of LD among common SNPs (left), and the spectrum of allele frequencies (right; the first two bands are half as wide as the rest).",
    alt="In both panels the simulated curve runs close to the real one. Mean r squared falls from about 0.4 to near zero by 250 kilobases.",
)
print(
    f"Common SNPs with a neighbour at r2 > 0.8: {real['tagged'][0]:.0%} real, {ours['tagged'][0]:.0%} simulated"
)

# %% [markdown]
# The curves are close because the model's constants were fitted to this very chromosome. The figure
# shows that the model can take the right shape. It is not an independent test.
#
# ## Faults for quality control to find
#
# Now a whole study. Its genotypes are not stored: any SNP can be made again from the seed, whenever
# it is read. That is how a later chapter scans 2.56 million SNPs on a laptop.
#
# Real data have faults, so the [study file](../../book/manual/study-file.md) plants some. We apply the
# usual filters, and only then ask which SNPs were faulty.

# %%
study = data_sim.load(lesson.folder / "study.toml", lesson.settings)
raw = study.cohort("gwas")

quality = association.variant_qc(raw.genotypes, hwe_among=raw.status.to_numpy() == 0)
passes = (quality["CALL_RATE"] >= 0.98) & (quality["MAF"] >= 0.03) & (quality["HWE_P"] >= 1e-6)

# %% tags=["hide-input"]
NAMES = {
    "low_call": "Many missing calls",
    "hardy_weinberg": "Heterozygotes miscalled",
    "rare": "Rare allele",
    "duplicate": "Duplicate",
    "relative": "Child of a participant",
    "outlier": "Other ancestry",
    "": "None",
}


def audit(planted, kept):
    fault = pd.Series(planted).fillna("").map(NAMES).rename("Planted fault")
    return (
        pd.Series(~np.asarray(kept))
        .groupby(fault.reset_index(drop=True))
        .agg(Number="size", Removed="sum")
    )


planted = study.truth.faulty_snps("gwas").reindex(quality["ID"])
show_table(
    audit(planted, passes),
    caption="SNPs removed for their call rate, frequency or Hardy-Weinberg test.",
)

# %% [markdown]
# Only the frequency filter errs: an allele near its threshold can fall on either side in one sample.
#
# People are checked on a thinned set of SNPs, **pruned** so that no two are in strong LD. **Kinship**
# is 0.5 for two samples of one person, 0.25 for a parent and child, and near 0 for strangers.
# **Principal components** (PCs) are the main directions in which genomes differ, which is usually by
# ancestry.

# %%
thinned = raw.genotypes[:, np.flatnonzero(passes)[::16]].load()
thinned = thinned[:, association.prune(thinned)]

pairs = association.related_pairs(thinned)
keep = association.unrelated(pairs, len(thinned))
keep &= association.sample_qc(thinned)["CALL_RATE"].to_numpy() >= 0.98
pcs = association.pca(thinned[keep], components=2).project(thinned)
keep &= ((pcs - pcs.mean()).abs() < 6 * pcs.std()).all(axis=1).to_numpy()

# %% tags=["hide-input"]
truth = study.truth.people("gwas")
show_table(
    audit(truth["fault"], keep), caption="People removed for their call rate, kinship or ancestry."
)

figure, ax = plt.subplots(figsize=(5.5, 3.4))
plot_pca(ax, pcs, truth["population"].to_numpy())
show_figure(
    figure,
    caption="The first two PCs, coloured by the population from which each person was drawn.",
    alt="Two large clusters lie apart on the first component. Five people lie far from both on the second.",
)

# %% [markdown]
# The PCs find the outliers, and also two populations among the rest. Their distance is measured by
# $F_{ST}$, the share of the variation in alleles that lies between populations. We planted 0.005.
# Hudson's estimator takes the squared difference in frequency, less what sampling alone would give.

# %%
is_north = (truth["population"] == "north").to_numpy()
groups = keep & is_north, keep & ~is_north
p, q = (association.allele_frequencies(thinned[group]) for group in groups)
noise = p * (1 - p) / (2 * groups[0].sum() - 1) + q * (1 - q) / (2 * groups[1].sum() - 1)
print(f"Estimated Fst: {((p - q) ** 2 - noise).sum() / (p + q - 2 * p * q).sum():.4f}")

# %% [markdown]
# ## The scan
#
# One population is slightly more common among the cases, so every SNP whose frequency differs between
# the two looks slightly related to the disease. The **inflation factor** is the median test statistic
# over its expected value. We scan without and with the first PC as a covariate.

# %%
genotypes, status = raw.genotypes[keep, passes], raw.status[keep]
ancestry = pcs.loc[keep, ["PC1"]]
z = association.score_scan(genotypes, status, {"Unadjusted": None, "Adjusted for PC1": ancestry})
scan = genotypes.annotate(P=association.p_from_z(z["Adjusted for PC1"]))
for name in ["Unadjusted", "Adjusted for PC1"]:
    inflation = association.genomic_inflation(association.p_from_z(z[name]))
    print(f"{name}: inflation factor {inflation:.3f}")

# %% tags=["hide-input"]
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.3), width_ratios=[2.2, 1])
plot_manhattan(left, scan)
for name, colour in {"Unadjusted": "C1", "Adjusted for PC1": "C0"}.items():
    p_values = association.p_from_z(z[name])
    plot_qq(right, p_values[scan["CHROM"] != "6"], label=name, color=colour)
right.set(xlim=(0, 4), ylim=(0, 6))
show_figure(
    figure,
    caption="The adjusted scan (left), and the bulk of both scans against chance, without chromosome 6 (right).",
    alt="A tall tower on chromosome 6 and a few shorter ones rise above the significance line. The adjusted QQ curve follows the diagonal more closely.",
)

# %% [markdown]
# Adjustment removes the inflation that ancestry caused. A little may remain, because 500 loci of tiny
# effect, the **polygenic background**, are truly related to the disease.
#
# Each hit is a tower, because a causal locus lends its signal to its neighbours. Here are three
# towers close up.

# %% tags=["hide-input"]
loci = study.truth.variants
titles = {"strong": "Causal SNP typed", "hidden": "Causal SNP not typed", "HLA": "HLA"}

figure, axes = plt.subplots(3, 1, figsize=(7, 7.5))
for ax, (name, title) in zip(axes, titles.items(), strict=True):
    near = (
        (scan["CHROM"] == loci.at[name, "CHROM"])
        & ((scan["POS"] - loci.at[name, "POS"]).abs() < 750_000)
    ).to_numpy()
    plot_regional(ax, scan[near], association.r2(genotypes[:, near]))
    ax.axvline(loci.at[name, "POS"] / 1e6, color=style.GREY, ls=":", zorder=0)
    ax.set_title(title)
show_figure(
    figure,
    caption="Three loci. The dotted line marks the causal position, and colour shows LD with the best SNP.",
    alt="Three regional plots. Signals cluster around the causal position and fade with distance. The HLA signal is the widest.",
)

# %% [markdown]
# The best SNP need not be the causal one, and an untyped locus shows only through its **tags**. The
# HLA signal is widest, because that region recombines at a fifth of the usual rate.
#
# Are the effects the ones that we planted? We estimate them at the typed causal SNPs.

# %%
known = study.known_snps
columns = pd.Index(genotypes.variants["ID"]).get_indexer(known["ID"])
fits = association.logistic_scan(genotypes[:, columns], status, ancestry).set_index(known.index)

# %% tags=["hide-input"]
margin = 1.96 * fits["SE"]
estimates = np.exp(
    pd.DataFrame(
        {"estimate": fits["BETA"], "low": fits["BETA"] - margin, "high": fits["BETA"] + margin}
    )
)

figure, ax = plt.subplots(figsize=(6, 2.4))
plot_effects(ax, estimates, xlabel="Odds ratio per copy", reference=1)
ax.plot(
    np.exp(loci.loc[known.index, "log_odds"]),
    range(len(known)),
    "x",
    color=style.VERMILION,
    ms=9,
    mew=2,
    label="Planted",
)
figure.legend(loc="outside upper right")
show_figure(
    figure,
    caption="Estimated odds ratios with 95% intervals, and the planted values.",
    alt="Four intervals, with a cross at each planted odds ratio. The interval of the rare allele is the widest.",
)

# %% [markdown]
# About 19 intervals in 20 should cover their cross. The project's tests check that over many seeds.
#
# ## Dosages, and a score
#
# Many studies **impute** SNPs that they did not measure. The result is a **dosage**, an expected count
# between 0 and 2. The simulator pulls each true count towards the SNP's mean, by a random amount that
# is usually small.
#
# Our second cohort is imputed, and shares the first one's genome. So we can carry a score across. We
# keep the SNPs at a false discovery rate (FDR) of 5%, **clump** them to one for each group in LD, and
# weight each by its log odds ratio.

# %%
found = genotypes[:, association.fdr(scan["P"]) < 0.05].load()
effects = association.logistic_scan(found, status, ancestry)
leads = effects.iloc[
    association.clump(found, effects["P"], p_threshold=1, threshold=0.1, window_kb=1000)
]

imputed = study.cohort("imputed")
dosages = imputed.genotypes[:, pd.Index(imputed.genotypes.variants["ID"]).get_indexer(leads["ID"])]
score = association.score(dosages, leads["BETA"])
print(f"{found.shape[1]} SNPs pass, in {len(leads)} clumps")
print(f"AUC of their score in the second cohort: {evaluation.roc(imputed.status, score):.2f}")
true_risk = study.truth.people("imputed")["genetic_log_odds"]
print(f"AUC of the true genetic risk: {evaluation.roc(imputed.status, true_risk):.2f}")

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(5.5, 2.6))
ax.hist(imputed.genotypes.read(slice(0, 2000)).ravel(), bins=40, log=True)
ax.set(xlabel="Dosage", ylabel="Genotypes")
show_figure(
    figure,
    caption="Dosages at 2,000 imputed SNPs. The vertical scale is logarithmic.",
    alt="A histogram with peaks at 0, 1 and 2, and lower bars between them.",
)

# %% [markdown]
# The score falls short of the true risk, mostly because the scan is too small to find the background.
#
# ## What the model leaves out
#
# | In real genomes | Here | So be careful with |
# |---|---|---|
# | Most variants are rare | Frequencies are those of an array, in steps of 1/256 | Anything about sequencing or rare variants |
# | A few pairs of SNPs stay in near-perfect LD over 100 kb and more | There are fewer such pairs, and LD ends halfway between two causal loci unless the study file links them | Fine-mapping |
# | LD differs between ancestries | Populations differ in allele frequency, but share one map and one set of founders | How well a score travels between ancestries |
# | Ancestry varies smoothly, and people are admixed | Each person belongs to one population | How easily PCs remove confounding |
# | Causal alleles drift, and effects cluster in genes | Causal frequencies differ only where stated, and the background is spread evenly | Enrichment and selection |
# | Imputation errs most at rare alleles and differs by array | Its quality varies at random, alike in cases and controls | False hits from batch effects |
# | There are sex chromosomes and distant relatives | There are 22 autosomes, duplicates, and parents with children | Family studies |
#
# Above all, the effects are the ones that we put in. A result on these genomes shows what a method
# does under a stated model. It is no evidence about a disease.
#
# ## Exercises
#
# ```{exercise}
# :label: genome-inflation
# A population has drifted from the base one by an amount $F$, which is twice the $F_{ST}$ between them.
# Its share of the $n_1$ cases is $d$ above its share of the $n_0$ controls.
# The inflation factor is then about $1 + 2Fd^2 n_1 n_0 / (n_1 + n_0)$. Here $F = 0.01$ and
# $d = 0.1$. Predict the unadjusted inflation factor above. What would it be with ten times the people?
# ```
#
# ```{solution-start} genome-inflation
# :class: dropdown
# ```

# %%
for each in (2000, 20_000):
    print(f"{each:,} cases and {each:,} controls: {1 + 2 * 0.01 * 0.1**2 * each / 2:.2f}")

# %% [markdown]
# The first is close to the scan's, which also holds a little polygenic signal. A larger study does not
# dilute confounding. It measures the spurious differences more precisely.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: genome-tag
# The locus `hidden` is not typed. Find its best tag within 200 kb, using the true genotypes. A tag
# needs about $1/r^2$ times as many people as the causal SNP for the same power. How many is that here?
# ```
#
# ```{solution-start} genome-tag
# :class: dropdown
# ```

# %%
chromosome, position = loci.loc["hidden", ["CHROM", "POS"]]
near = (scan["CHROM"] == chromosome) & ((scan["POS"] - position).abs() < 200_000)
best = (genotypes[:, near].to_frame().corrwith(study.truth.loci("gwas")["hidden"]) ** 2).max()
print(f"Best r2: {best:.2f}, so {len(status) / best:,.0f} people in place of {len(status):,}")

# %% [markdown]
# A good tag costs little power. This is why an array of some hundred thousand SNPs can stand in for
# millions of common ones, and also why a scan alone cannot say which SNP of a tower is causal.
#
# ```{solution-end}
# ```
