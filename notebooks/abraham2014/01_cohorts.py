# %% [markdown]
# # Six cohorts and one strong locus
#
# Who was studied, and what must be removed before a score can be tested fairly?
#
# **Aims.** Meet the simulated cohorts and see where their inputs came from. Apply the paper's
# quality control. Find the people who appear in both the training and the test data.
#
# Celiac disease is an immune reaction to gluten that damages the small bowel. It affects about 1%
# of Europeans, and its diagnosis is confirmed by endoscopy. The paper trains a score in the largest
# cohort, UK2, and tests it in all the others. Those are UK1, Finn (Finland), NL (the
# Netherlands), IT (Italy) and a British cohort typed on the *Immunochip*, an array that concentrates on
# regions known from immune diseases.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication import association
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots.genome import plot_manhattan
from replication.plots.style import CASE, CONTROL
from replication.plots.workflow import Box, plot_workflow

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings
study = steps.study(settings)

# %% tags=["hide-input"]
boxes = {
    "cohorts": Box("Five celiac cohorts\nUK2, UK1, Finn, NL, IT", 1, 0, "data"),
    "qc": Box("Quality control and\nremoval of relatives", 1, 1),
    "cv": Box("Sparse SVM, cross-validated\nin each cohort", 1, 2),
    "auc": Box("AUC and variance\nexplained", 2, 2, "result"),
    "model": Box("Consensus model of UK2,\nthen frozen", 1, 3),
    "abroad": Box("UK1, Finn, NL, IT", 0, 4, "data"),
    "immunochip": Box("Immunochip", 1, 4, "data"),
    "diseases": Box("Three other\nimmune diseases", 2, 4, "data"),
    "clinic": Box("AUC, predictive values\nand calibration", 0, 5, "result"),
    "hla": Box("Gain over\nHLA typing", 1, 5, "result"),
    "specific": Box("Specificity for\nceliac disease", 2, 5, "result"),
}
arrows = [("cohorts", "qc"), ("qc", "cv"), ("cv", "auc"), ("cv", "model")]
for data, result in [("abroad", "clinic"), ("immunochip", "hla"), ("diseases", "specific")]:
    arrows += [("model", data), (data, result)]
fig, ax = plt.subplots(figsize=(7.5, 5.2))
plot_workflow(ax, boxes, arrows)
paper.figure(
    "fig1",
    fig,
    caption="The study's design. The test cohorts never change a model's weights.",
    alt="A flow chart from five cohorts through quality control and cross-validation to one model, which is tested in three kinds of data.",
)

# %% [markdown]
# ## What we simulate
#
# The HLA-DQ molecule shows fragments of gluten to the immune system. Its two genes lie side by side
# in the major histocompatibility complex (MHC) on chromosome 6, and are inherited together as a
# *haplotype*. Four haplotypes matter: DQ2.5, DQ2.2, DQ8 and DQ7.5. We call all others X.
#
# In the simulation, risk depends on a person's pair of DQ haplotypes, on five other MHC variants,
# on 57 loci elsewhere and on a thousand tiny effects. The model will see only SNPs. It can learn
# about DQ because nearby SNPs are in linkage disequilibrium (LD) with it: they tend to be inherited
# along with particular haplotypes.
#
# The first table lists the inputs that we tuned, and the second, folded away with its code, sums up the rest.

# %%
inputs = study.inputs()
show_table(
    inputs.query("source == 'calibrated'")[["parameter", "value", "claim"]],
    caption="The tuned inputs, and the published number that each was spent on.",
)
paper.download("inputs.csv", inputs.to_csv(index=False))

# %% tags=["hide-cell"]
show_table(
    inputs.groupby(["source", "note"])
    .size()
    .rename("Inputs")
    .reset_index()
    .query("source != 'calibrated'"),
    caption="The other inputs, counted by where they came from.",
)

# %% [markdown]
# Our copy of the paper lacks Table 1, so most cohort sizes come from the studies that collected the
# samples, or are assumed. The odds ratios of the known loci were estimated partly in these same
# cohorts. Agreement with the paper is therefore a check of consistency, and no new evidence.
#
# The paper had no laboratory HLA types and inferred them from SNPs with the program HIBAG. In its
# place the simulator reports each person's haplotypes with a small rate of error.

# %%
people = study.cohort("uk2").people
shares = 100 * pd.crosstab(people["DQ"], people["status"], normalize="columns")

# %% tags=["hide-input"]
shares = shares.set_axis(["Controls", "Cases"], axis=1).sort_values("Cases")
fig, ax = plt.subplots(figsize=(7, 4.6))
shares.plot.barh(ax=ax, color=[CONTROL, CASE], width=0.8)
ax.set(xlabel="Share of the group (%)", ylabel="Typed HLA-DQ genotype")
ax.legend(loc="lower right", reverse=True)
show_figure(
    fig,
    caption="HLA-DQ genotypes of the cases and controls in UK2.",
    alt="Paired horizontal bars of the share of cases and of controls with each of fifteen DQ genotypes.",
)

# %% [markdown]
# Two things stand out. Hardly any case is X/X, which is why HLA typing can rule the disease out.
# And the haplotypes do not add up: DQ2.2 does little beside X, yet beside DQ2.5 or DQ7.5 it is
# common among cases. Each haplotype supplies one chain of each kind, and the chains of the two can
# pair.
#
# ## Quality control
#
# The paper drops a SNP if its minor allele frequency is below 1%, if more than 1% of its calls are
# missing, or if controls depart from Hardy-Weinberg proportions at $P < 5 \times 10^{-6}$. It drops
# a person who lacks more than 1% of calls. We planted such faults, so the filters have work to do.

# %%
show_source(steps.quality_control)

# %%
removed = {}
for name, label in steps.CELIAC.items():
    failures, called = steps.quality_control(settings, name)
    removed[label] = {
        "SNPs typed": len(failures),
        **failures.sum(),
        "People dropped": (~called).sum(),
    }
show_table(
    pd.DataFrame(removed).T.rename_axis("Cohort"),
    caption="SNPs that fail each filter, and people with too many missing calls.",
)

# %% [markdown]
# ## The same people twice
#
# British studies often share their controls. A person who is in both the training and the test data
# makes a score look better than it is, and so, more weakly, does a relative.
#
# The paper measures relatedness by $\hat\pi$, the share of the genome that two people inherit from
# the same recent ancestors. It is 1 for a duplicate and 1/2 for a parent and child. The paper
# allows less than 0.05 within and between UK1 and UK2, and less than 0.125 between UK2 and
# Immunochip. We use the KING kinship coefficient, which estimates $\hat\pi / 2$.
#
# There are over a hundred million pairs, so a screen on a few thousand SNPs comes first. It finds
# duplicates and close relatives. It would miss many distant cousins, of whom we simulate none.

# %%
show_source(steps.related_pairs)

# %%
pairs = {"UK2 and UK1": steps.related_pairs(settings, "uk1")}
pairs["UK2 with Immunochip"] = steps.related_pairs(settings, "immunochip")

# %% tags=["hide-input"]
kinds = ["More distant", "First degree", "Same person"]
counts = {
    label: pd.cut(found["KINSHIP"], [0, 0.177, 0.354, 1], labels=kinds).value_counts(sort=False)
    for label, found in pairs.items()
}
show_table(
    pd.DataFrame(counts).T.rename_axis("Compared", columns=None),
    caption="Related pairs. One of each pair is dropped, and never the one in UK2 if there is a choice.",
)

# %% [markdown]
# Over a third of the Immunochip samples are UK2 people typed again. Without this step, that
# "external" test would have been partly a test on the training data. Here is what remains.

# %%
labels = steps.CELIAC | {"immunochip": "Immunochip"}
cohorts = {label: steps.cohort(settings, name) for name, label in labels.items()}

# %% tags=["hide-input"]
table = pd.DataFrame(
    {
        "Origin": ["British", "British", "Finnish", "Dutch", "Italian", "British"],
        "Cases": [status.sum() for _, status in cohorts.values()],
        "Controls": [(status == 0).sum() for _, status in cohorts.values()],
        "SNPs": [genotypes.shape[1] for genotypes, _ in cohorts.values()],
    },
    index=pd.Index(cohorts, name="Cohort"),
)
paper.table(
    "table1",
    table,
    caption="The celiac cohorts after quality control. For Immunochip we simulate only the SNPs that it shares with UK2. Our copy of the paper lacks this table.",
)

# %%
ids = {label: genotypes.variants["ID"] for label, (genotypes, _) in cohorts.items()}
combined = study.cohort("combined").status
paper.compare(
    {
        "combined_cases": combined.sum(),
        "combined_controls": (combined == 0).sum(),
        "combined_snps": (ids["Finn"].isin(ids["NL"]) & ids["Finn"].isin(ids["IT"])).sum(),
        "immunochip_removed": pairs["UK2 with Immunochip"]["IID2"].nunique(),
        "immunochip_people": len(cohorts["Immunochip"][1]),
        "immunochip_snps": ids["Immunochip"].isin(ids["UK2"]).sum(),
        "affymetrix_snps": study.cohort("t1d").genotypes.variants["ID"].isin(ids["UK2"]).sum(),
    }
)

# %% [markdown]
# These sizes were given to the simulator, so agreement shows only that the filters remove what they
# should.
#
# ## One SNP at a time
#
# Before fitting all SNPs together, look at what a [scan](../primer/03_gwas.py) finds in UK2.

# %%
scan = association.trend_test(*cohorts["UK2"])

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(9, 3.4))
plot_manhattan(ax, scan.assign(P=scan["P"].clip(lower=1e-25)), highlight=steps.in_mhc(scan))
show_figure(
    fig,
    caption="The trend test in UK2, with the MHC highlighted. The axis is cut at 25; the MHC's peak is hundreds high.",
    alt="A Manhattan plot with one tower on chromosome 6 and a few small peaks elsewhere.",
)

# %% [markdown]
# The MHC dwarfs everything, and its many significant SNPs mostly repeat one another. A good score
# must count that signal once and still find room for the weak loci. That is the job of
# [the next page](02_sparse_svm.py).
#
# ## Exercises
#
# ```{exercise}
# :label: abraham-hla-test
# The clinical HLA test is positive for anyone who carries DQ2.5, DQ2.2 or DQ8. Find its sensitivity
# and specificity in UK2. At 1% prevalence, what share of the people who test positive are ill?
# ```
#
# ```{solution-start} abraham-hla-test
# :class: dropdown
# ```

# %%
from replication import evaluation

carrier = steps.hla_classes(people["DQ"]) != "Low"
test = evaluation.classify(people["status"], carrier.astype(int), threshold=1)
ppv, npv = evaluation.predictive_values(test.sensitivity, test.specificity, 0.01)
print(f"Sensitivity {test.sensitivity:.1%}, specificity {test.specificity:.1%}")
print(f"Ill among the positives: {ppv:.1%}. Healthy among the negatives: {npv:.2%}")

# %% [markdown]
# A negative result is almost conclusive, and a positive one says little. The paper quotes a
# sensitivity of 99.6% for laboratory typing; ours includes typing errors.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-hwe-cases
# Why test Hardy-Weinberg proportions in controls only? Count the MHC SNPs that would fail if the
# test used the cases.
# ```
#
# ```{solution-start} abraham-hwe-cases
# :class: dropdown
# ```

# %%
genotypes, status = cohorts["UK2"]
mhc = genotypes[:, steps.in_mhc(genotypes.variants)]
failing = association.variant_qc(mhc, hwe_among=status == 1)["HWE_P"] < 5e-6
strongest = np.abs(scan["Z"][steps.in_mhc(scan)].to_numpy()).argmax()
print(f"{failing.sum()} of {len(failing):,} MHC SNPs fail in cases.")
print(f"Is the most strongly associated SNP among them? {'Yes' if failing[strongest] else 'No'}.")

# %% [markdown]
# Cases are chosen for their genotypes, in effect, so a strong risk locus is out of proportion among
# them. A filter on cases would remove the very SNPs that predict the disease.
#
# ```{solution-end}
# ```
