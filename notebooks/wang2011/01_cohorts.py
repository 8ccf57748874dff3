# %% [markdown]
# # The cohorts
#
# Who was studied, and what must we invent to study them again?
#
# **Aims.** Meet the simulated discovery and validation sets, see which inputs are the paper's and
# which are ours, and learn what an imputed dosage is.
#
# Multiple sclerosis (MS) affects about one northern European in a thousand, and more women than
# men. Its strongest genetic risk factor is one allele of an immune gene, HLA-DRB1\*15:01, in the
# major histocompatibility complex (MHC) on chromosome 6.
#
# The paper pooled three genome-wide studies from six centres into a *discovery set*, in which
# it built its model. A fourth study was the *validation set*. We simulate both at full size.

# %%
import matplotlib.pyplot as plt
import pandas as pd

from replication.ledger import Paper, show_figure, show_table

paper = Paper("wang2011")
steps = paper.steps
study = steps.study(paper.settings)
sets = {name: steps.people(paper.settings, name) for name in ["discovery", "validation"]}

# %% [markdown]
# ## The people
#
# The six centres belong to three studies: the International MS Genetics Consortium (IMSGC), Brigham
# and Women's Hospital (BWH), and Gene MSA, in Switzerland, the Netherlands and the United States. The
# published table also names each centre's array.
#
# Sex and centre are given to the simulator separately for cases and controls. DRB1\*15:01 is
# given as a frequency and an odds ratio, so its share among cases is an outcome of the sampling.


# %% tags=["hide-input"]
def describe(people):
    centres = (
        people["centre"].value_counts(normalize=True, sort=False) if "centre" in people else {}
    )
    women, carriers = people["female"].mean(), people[steps.CARRIER].mean()
    shares = {**centres, "Male": 1 - women, "Female": women}
    shares |= {"DRB1*15:01 +": carriers, "DRB1*15:01 -": 1 - carriers}
    return {"People": f"{len(people):,}"} | {row: f"{share:.1%}" for row, share in shares.items()}


groups = {
    (name, group): people[people["status"] == status]
    for name, people in sets.items()
    for group, status in [("cases", 1), ("controls", 0)]
}
table = pd.DataFrame(
    {f"{name.title()} {group}": describe(p) for (name, group), p in groups.items()}
)
paper.table("table1", table, caption="The simulated discovery and validation sets.")

# %%
paper.compare(
    {f"{name}_{group}": len(people) for (name, group), people in groups.items()}
    | {f"carriers_{name}_{group}": p[steps.CARRIER].mean() for (name, group), p in groups.items()}
)

# %% [markdown]
# Look at the centres. IMSGC UK supplied about seven controls for each case, and the Gene MSA
# centres about one. Knowing a person's centre therefore helps to guess their status, though it
# says nothing about their health. Every model of the discovery set includes centre and sex, and
# gets credit for both.
#
# ## What causes the disease here
#
# The simulated disease has three kinds of genetic cause:
#
# - the twelve genes that were established in 2011, with odds ratios from the literature;
# - four more signals in the MHC, from the paper's Table 3;
# - a *polygenic background* of 2,000 SNPs at random places, each far too weak to be found alone.
#
# We do **not** plant the paper's 350 markers. The analysis has to find its own.

# %% tags=["hide-input"]
loci = study.design.loci
known = study.known_snps.loc[["DRB1", *steps.KNOWN_SNPS]]
known["Frequency"] = [loci[name].frequency for name in known.index]
known["Odds ratio"] = [loci[name].odds_ratio for name in known.index]
paper.table(
    "tableS1",
    known.set_axis(["Gene", "SNP", "Chromosome", "Position", *known.columns[4:]], axis=1).set_index(
        "Gene"
    ),
    caption="The twelve known genes, each with one simulated SNP. Frequency and odds ratio are "
    "those of the risk allele. Our copy of the paper lacks this table, so there is nothing to "
    "compare it with.",
    formats={"Odds ratio": "{:.2f}"},
)

# %% [markdown]
# The discovery set also mixes two closely related ancestries, in slightly different shares among
# cases and controls. The analysis cannot see them. That difference is the one number in this
# chapter that we tuned, to match the paper's [genomic inflation](03_scan.py).

# %% tags=["hide-input"]
inputs = study.inputs()
ours = inputs[inputs["source"].isin(["assumed", "calibrated"])]
ours = ours[~ours["parameter"].str.contains(r"fresh|mismatched|chromosome|position|shape|high")]
names = ours["parameter"].str.replace(r"cohorts\.|covariates\.|everyone\.", "", regex=True)
ours = ours.set_index(names.str.replace(".", " ").rename("Input"))
show_table(
    ours[["value", "source", "note"]].astype(str).rename(columns=str.title),
    caption="The main inputs that neither the paper nor the literature gives. The file lists "
    "every input.",
)
paper.download("inputs.csv", inputs.to_csv(index=False))

# %% [markdown]
# ## Imputed dosages
#
# The centres used different genotyping arrays. To pool them, the authors *imputed* a common set of
# 2.56 million SNPs: they inferred each untyped SNP from its typed neighbours and a reference panel.
# The result is a *dosage*, the expected number of copies of an allele,
#
# $$x = P(\text{one copy}) + 2\,P(\text{two copies}).$$
#
# Stored in full, our discovery set would take 90 GB. The simulator makes any SNP when it is asked
# for, the same every time, so nothing is stored.

# %%
genotypes = study.cohort("discovery").genotypes
sample = genotypes[:, :: genotypes.shape[1] // 200].read()

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(6, 3))
ax.hist(sample.ravel(), bins=41, range=(-0.025, 2.025), log=True)
ax.set(xlabel="Dosage", ylabel="Genotypes (log scale)")
show_figure(
    fig,
    caption=f"Dosages at {len(sample)} of the {genotypes.shape[1]:,} SNPs, in the discovery set.",
    alt="A histogram of dosages from 0 to 2, with peaks near 0, 1 and 2 and fewer values between.",
)

# %% [markdown]
# Most dosages lie near a whole number. Those between are the genotypes that imputation is unsure
# of.
#
# ```{exercise}
# :label: wang-centre
# Classify the discovery set by centre and sex alone, with no genetics. What are the sensitivity
# and specificity? Would the same rule work for a new patient in a clinic?
# ```
#
# ```{solution-start} wang-centre
# :class: dropdown
# ```

# %%
discovery = sets["discovery"]
no_genes = steps.classification(discovery["status"], steps.fitted_risk(discovery, []))
print(f"Sensitivity {no_genes['Sensitivity']:.1%}, specificity {no_genes['Specificity']:.1%}")

# %% [markdown]
# The rule calls every woman from a Gene MSA centre a case. It finds about a quarter of the cases
# with few false alarms, and it is useless in a clinic, because it has only learned who recruited
# whom. Keep these two numbers in mind as the baseline for the pages that follow.
#
# ```{solution-end}
# ```
