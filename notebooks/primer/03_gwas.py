# %% [markdown]
# # A genome-wide association study
#
# Among a hundred thousand SNPs, how do we find the few that are related to a disease?
#
# **Aims.** Apply the usual quality filters. Read a Manhattan plot and a QQ plot. Recognise
# confounding by ancestry, and adjust for it.
#
# A **GWAS** (genome-wide association study) compares cases with controls at one SNP after another.
# The test is simple. The difficulty is that, with so many tests, any small flaw yields a discovery.
#
# ## Quality control
#
# Our simulated study has the faults of a real one. Three filters make up the usual **quality
# control** (QC) of SNPs.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import association
from replication.ledger import Lesson, show_figure, show_table
from replication.plots.genome import plot_manhattan, plot_pca, plot_qq

lesson = Lesson("primer")
study = data_sim.load(lesson.folder / "study.toml", lesson.settings)
cohort = study.cohort("gwas", stored=True)
status = cohort.status.to_numpy()

quality, people = association.quality_report(cohort.genotypes, hwe_among=status == 0)
fails = pd.DataFrame(
    {
        "Read in under 98% of people (the call rate)": quality["CALL_RATE"] < 0.98,
        "Minor allele frequency under 3%": quality["MAF"] < 0.03,
        "Hardy-Weinberg p under 1e-6 in controls": quality["HWE_P"] < 1e-6,
    }
)
genotypes = cohort.genotypes[:, ~fails.any(axis=1)]
show_table(
    fails.sum().rename_axis("Filter").to_frame("SNPs"),
    caption=f"QC leaves {genotypes.shape[1]:,} SNPs.",
)
print(f"The lowest call rate of any person is {people['CALL_RATE'].min():.1%}.")

# %% [markdown]
# A SNP that often fails to be read is often misread too. A rare allele has too few carriers for the
# test to be reliable. Hardy-Weinberg is tested in controls, because a true effect can disturb it in cases.
#
# Real studies filter people as well: those with many missing calls, duplicates, and close relatives,
# who are not independent observations. Our study has none of those.
#
# ## The scan
#
# The **trend test** asks whether the share of cases rises with the number of copies. For $n$ people,
# with $r$ the correlation of genotype and status,
#
# $$z = r\sqrt{n}$$
#
# is standard normal if the SNP has no effect. At p < 0.05 one SNP in twenty would pass by chance. So
# the field asks for **genome-wide significance**, $p < 5 \times 10^{-8}$, which is 0.05 shared among
# about a million independent tests.

# %%
scan = association.trend_test(genotypes, status)

# %% tags=["hide-input"]
figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3), width_ratios=[3.2, 1])
plot_manhattan(left, scan)
plot_qq(right, scan["P"])
show_figure(
    figure,
    caption="A Manhattan plot (left) and a QQ plot (right) of the same p-values. The dashed line is genome-wide significance, and the grey band is the range that chance allows.",
    alt="A few towers of points rise above the significance line. In the QQ plot the points run above the diagonal.",
)
print(f"Inflation factor: {association.genomic_inflation(scan['P']):.2f}")

# %% [markdown]
# The **Manhattan plot** shows each SNP by position, higher for a smaller p-value. A true locus tends to
# make a tower, because LD shares its signal with its neighbours.
#
# The **QQ plot** sets the sorted p-values against those that chance would give. Most SNPs have no
# effect, so the points should follow the diagonal and leave it only at the top. Here they leave it
# from the start. The **inflation factor** $\lambda$ measures this: the median of $z^2$ over its value
# under chance. It should be near 1.
#
# ## Confounding by ancestry
#
# Allele frequencies differ a little between regions. If the cases come more often from one region,
# every such SNP is weakly associated with the disease. This is **population stratification**.
#
# The genotypes reveal it. Their **principal components** (PCs) are the directions in which people
# differ most, and the first few usually reflect ancestry. We compute them from SNPs thinned to have
# little LD, so that no one region dominates, and add them to each SNP's logistic regression as
# **covariates**.

# %%
thinned = genotypes[:, ::5]
components = association.pca(thinned[:, association.prune(thinned)], components=2).scores
adjusted = association.logistic_scan(genotypes, status, covariates=components)

# %% tags=["hide-input"]
figure, (left, right) = plt.subplots(1, 2, figsize=(8.5, 3.6))
plot_pca(left, components.iloc[::8], np.where(status[::8] == 1, "Cases", "Controls"))
plot_qq(right, scan["P"], label="Unadjusted", color="C1")
plot_qq(right, adjusted["P"], label="Adjusted for two PCs", color="C0")
right.set(ylim=(0, 8))
right.legend()
show_figure(
    figure,
    caption="The first PC separates two groups (left, every eighth person). Adjusting for it restores the diagonal (right, with the top cut off).",
    alt="Two clouds of people, both holding cases and controls. The adjusted QQ curve lies closer to the diagonal.",
)
print(
    "Share of cases on each side of PC1:",
    pd.Series(status).groupby(components["PC1"].to_numpy() > 0).mean().round(2).tolist(),
)
print(f"Inflation factor after adjustment: {association.genomic_inflation(adjusted['P']):.2f}")

# %% [markdown]
# The two groups hold different shares of cases, and that alone caused most of the inflation. Not all
# inflation is bias, though: in a large study of a polygenic disease, many true small effects raise
# $\lambda$ too.
#
# ```{exercise}
# :label: primer-shuffle
# Shuffle the statuses and scan again. How many SNPs pass 0.05, 0.001 and genome-wide significance?
# Predict the answer first.
# ```
#
# ```{solution-start} primer-shuffle
# :class: dropdown
# ```

# %%
shuffled = association.trend_test(
    genotypes, np.random.default_rng(lesson.settings.seed).permutation(status)
)
for level in (0.05, 0.001, 5e-8):
    print(
        f"p < {level:g}: {(shuffled['P'] < level).sum():,} found, {level * len(shuffled):,.0f} expected"
    )

# %% [markdown]
# About a hundred SNPs reach p < 0.001 with nothing to find. Remember this when a paper builds a model
# from every SNP below that level.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-power
# With $n$ people, half of them cases, a SNP of frequency $p$ and log odds ratio $\beta$ has an expected
# $z$ of about $\beta\sqrt{n\,p(1-p)/2}$. How many people give an even chance of genome-wide
# significance at $p = 0.3$, for odds ratios of 1.5, 1.2 and 1.05?
# ```
#
# ```{solution-start} primer-power
# :class: dropdown
# ```

# %%
from scipy.stats import norm

for odds_ratio in (1.5, 1.2, 1.05):
    people = 2 * (norm.isf(5e-8 / 2) / np.log(odds_ratio)) ** 2 / (0.3 * 0.7)
    print(f"Odds ratio {odds_ratio}: {round(people, -2):,.0f} people")

# %% [markdown]
# Half the effect needs four times the people. The papers in this book have under ten thousand in any
# one scan, so they can see only the largest effects.
#
# ```{solution-end}
# ```
