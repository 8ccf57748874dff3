# %% [markdown]
# # The cohorts, and who is left out
#
# What has to be removed from a genome-wide study before any model is fitted?
#
# **Aims.** Follow the design of the study, see which of our inputs the paper printed, and use
# quality control to find bad SNPs, relatives and people of another ancestry.
#
# From the primer: [genotypes and LD](../primer/01_genotypes.py) and [genome-wide scans](../primer/03_gwas.py).

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots import style
from replication.plots.discrimination import plot_score_distributions
from replication.plots.workflow import Box, plot_workflow

paper = Paper("shigemizu2014")
steps, settings = paper.steps, paper.settings
study = steps.study(settings)

# %% [markdown]
# ## The design
#
# There are two sources of people. BioBank Japan supplies patients with type 2 diabetes as cases, and
# people with other diseases or none as controls. One tenth of them is set aside as a test set.
# Hisayama supplies a *prospective* cohort: residents who had no diabetes at entry, and were followed
# to see who developed it.

# %% tags=["hide-input"]
boxes = {
    "biobank": Box("BioBank Japan\ncases and controls", 0, 0, "data"),
    "qc": Box("Quality control\n7,360 people, 429,627 SNPs", 1, 0),
    "train": Box("Training set\n6,624 people", 1, 1, "data"),
    "test": Box("Test set\n736 people", 2, 1, "data"),
    "rank": Box("In nine folds: rank the SNPs,\nfilter by r², fit a regression", 0, 1),
    "size": Box("In the tenth fold: the AUC\nfor each number of SNPs", 0, 2),
    "final": Box("18 final models, fitted to\nthe whole training set", 1, 2),
    "auc": Box("Test AUC\nof each model", 2, 2, "result"),
    "town": Box("Hisayama\n2,116 people followed up", 0, 3, "data"),
    "survival": Box("Disease-free survival\nby third of one model's score", 1, 3, "result"),
}
routes = [
    "biobank qc train rank size final auc",
    "qc test auc",
    "train final survival",
    "town survival",
]
arrows = [pair for route in routes for pair in zip(route.split(), route.split()[1:], strict=False)]
figure, ax = plt.subplots(figsize=(8, 4.2))
plot_workflow(ax, boxes, arrows)
paper.figure(
    "fig1",
    figure,
    caption="The study. Cross-validation, on the left, repeats its two steps ten times and never sees the test set.",
    alt="A flow chart. The biobank is cleaned and split. Cross-validation in the training set leads to 18 models, which are judged in the test set and in Hisayama.",
)

# %% [markdown]
# ## Where our numbers come from
#
# The paper prints its sample sizes and the mean age and body mass index (BMI) of cases and controls.
# It prints no standard deviation, no sex ratio and no count of new cases in Hisayama, and our copy
# lacks the supplement that lists its SNPs. So most inputs come from other studies or are assumed.
#
# Three were tuned: the share of cases who come from a second subpopulation (`islands`), the spread of
# the controls' ages, and the effect of age in Hisayama. The tables name them as the study file does.

# %% tags=["hide-input"]
inputs = study.inputs()
show_table(
    inputs.loc[inputs["source"] == "calibrated", ["parameter", "value", "claim"]],
    caption="The three inputs that were tuned, and the published number that each was tuned to.",
)
show_table(
    inputs[
        inputs["parameter"].str.match(
            r"cohorts\.(biobank|hisayama)\.(cov|follow)(?!.*age.*(low|high))"
        )
    ]
    .assign(
        parameter=lambda rows: rows["parameter"].str.replace(
            r"cohorts\.|covariates\.", "", regex=True
        )
    )
    .loc[:, ["parameter", "value", "source"]],
    caption="The clinical factors and the follow-up. Hisayama's effects are log odds per year, for men, and per unit of BMI.",
)
paper.download("inputs.csv", inputs.to_csv(index=False))

# %% [markdown]
# Diabetes is caused here by the loci below and by a thousand more, each far too weak to detect. Risk
# multiplies across loci, with no interaction. Two genes in the paper's model, *A2BP1* and *PAK7*,
# have no effect in our simulation: we will see whether chance supplies hits like them.

# %% tags=["hide-input"]
planted = study.truth.variants.loc[study.known_snps.index].query("log_odds != 0")
sources = inputs.set_index("parameter")["note"]
planted = planted.assign(
    odds_ratio=[study.design.loci[name].odds_ratio for name in planted.index],
    source=[sources[f"loci.{name}.odds_ratio"] for name in planted.index],
)
show_table(
    planted.set_index("gene")[["frequency", "odds_ratio", "source"]].rename(
        columns={"odds_ratio": "odds ratio"}
    ),
    caption="The simulator's named loci: risk allele frequency and odds ratio per copy. No analysis reads this table.",
    formats={"frequency": "{:.2f}", "odds ratio": "{:.2f}"},
)

# %% [markdown]
# ## Bad SNPs
#
# Our data start with the faults that the paper removed. A SNP goes if the array often failed to call
# it, if its minor allele frequency (MAF) is low, or if its genotypes are far from the proportions
#
# $$ (1-f)^2, \quad 2f(1-f), \quad f^2 $$
#
# that an allele of frequency $f$ has under Hardy-Weinberg equilibrium. Such a gap usually means that
# the array miscalled it. Our copy of the paper has lost that cut-off, so we use a common one.
#
# The test is often run in controls alone. We run it in everyone, so that quality control, which comes
# before the split, never reads the status of a test subject.

# %%
show_source(steps.snp_faults)
snps = steps.snp_faults(settings).cat.rename_categories({"": "passed"})
show_table(
    snps.value_counts().rename_axis("Result").to_frame("SNPs"),
    caption="SNPs, by the first filter that they fail.",
)

# %% [markdown]
# ## People who should not be there
#
# A relative in the test set of someone in the training set is not a new person to the model. The
# *kinship coefficient* finds such pairs: it is 0.5 for two samples of one person, 0.25 for a parent
# and child, and near 0 for strangers. The paper gives no cut-off for "closely related". Ours is the
# usual lower limit for first-degree relatives, which 5,000 widely spaced SNPs measure well.
#
# For ancestry, we compute the two main axes of genetic variation (principal components) in four
# reference panels, and place the biobank's people on them.

# %%
show_source(steps.screen_people)
people = steps.screen_people(settings)
biobank = people.query("group == 'biobank'").join(study.cohort("biobank").status)
removed = pd.crosstab(
    biobank["fault"].replace("", "kept"), biobank["status"].map({0: "Controls", 1: "Cases"})
)
show_table(
    removed.rename_axis(index="Result"), caption="People, by the first filter that they fail."
)

# %% tags=["hide-input"]
outliers = biobank.query("fault == 'ancestry outlier'")
panels = people.query("group != 'biobank'")
figure, axes = plt.subplots(1, 2, figsize=(8.5, 3.8))
for ax, shown in zip(axes, [panels, panels.query("group in ['JPT', 'CHB']")], strict=True):
    kept = biobank.query("fault == ''")
    ax.scatter(
        kept["PC1"], kept["PC2"], s=6, color="0.7", linewidth=0, rasterized=True, label="Biobank"
    )
    sns.scatterplot(shown, x="PC1", y="PC2", hue="group", style="group", s=22, linewidth=0, ax=ax)
axes[0].scatter(
    outliers["PC1"], outliers["PC2"], s=70, facecolor="none", edgecolor=style.BLACK, label="Removed"
)
axes[0].legend()
axes[0].locator_params(axis="x", nbins=4)
axes[1].get_legend().remove()
axes[0].set_title("All four panels")
axes[1].set_title("The East Asian cluster")
paper.figure(
    "figS2",
    figure,
    caption="The biobank among simulated Japanese (JPT), Han Chinese (CHB), European (CEU) and Yoruba (YRI) panels.",
    alt="Two scatter plots of principal components. The panels form three distant clusters. The biobank lies with the East Asian one, but for the circled outliers.",
)

# %% [markdown]
# The outliers are easy to see. But these axes separate continents, and they cannot tell one part of
# Japan from another. Some finer structure survives this step, and it shows on the next page.

# %%
clean = steps.clean(settings)
clinical = clean.X.covariates
means = clinical.groupby(clean.y).mean()
paper.compare(
    {
        "people": len(clean.y),
        **clean.counts,
        "snps": clean.X.shape[1],
        "no_clinical": (biobank["fault"] == "no clinical factors").sum(),
        "outliers": len(outliers),
        "age_cases": means.loc[1, "age"],
        "age_controls": means.loc[0, "age"],
        "bmi_cases": means.loc[1, "bmi"],
        "bmi_controls": means.loc[0, "bmi"],
    }
)

# %% [markdown]
# These are all inputs. Their agreement checks the simulator and the filters, and replicates nothing.
#
# ## A warning in plain sight
#
# Before looking at any gene, compare the cases and the controls on what a clinic already knows.

# %% tags=["hide-input"]
figure, axes = plt.subplots(1, 2, figsize=(8.5, 3.2))
plot_score_distributions(axes[0], clean.y, clinical["age"], xlabel="Age (years)")
plot_score_distributions(axes[1], clean.y, clinical["bmi"], xlabel="Body mass index (kg/m²)")
axes[0].get_legend().remove()
axes[1].set_ylim(top=1.25 * axes[1].get_ylim()[1])
show_figure(
    figure,
    caption="Age and body mass index by status. The means are the paper's, and the shapes are ours.",
    alt="Overlaid histograms. Cases are much older than controls, while the two groups have almost the same body mass index.",
)

# %% [markdown]
# Cases are 14 years older than controls, and hardly heavier. Any model of these people will lean on
# age. Keep that in mind until [the prospective cohort](05_prospective.py).
#
# ## Exercises
#
# ```{exercise}
# :label: shigemizu-qc-truth
# A simulation lets us mark our own work. Compare the people whom quality control removed with the
# faults that the simulator planted, in `study.truth.people("biobank")`. Was anyone missed?
# ```
#
# ```{solution-start} shigemizu-qc-truth
# :class: dropdown
# ```

# %%
truth = study.truth.people("biobank")["fault"].astype(object).fillna("").replace("", "none")
marks = pd.crosstab(truth.rename("Planted fault"), biobank["fault"].replace("", "kept"))
show_table(marks, caption="Planted faults against the verdict of quality control.")

# %% [markdown]
# A missed fault would appear under "kept". Notice that the genotypes cannot say which of two
# relatives is the extra one: the filter drops the later sample, and either would do.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: shigemizu-maf-filter
# Which named locus cannot pass the paper's filters? Is it one that a risk model could do without?
# ```
#
# ```{solution-start} shigemizu-maf-filter
# :class: dropdown
# ```

# %%
lost = study.known_snps[~study.known_snps["ID"].isin(clean.X.variants["ID"])]
show_table(lost.reset_index(drop=True), caption="Named SNPs that failed quality control.")

# %% [markdown]
# The risk allele of *TCF7L2* has the largest odds ratio of all, but is uncommon in Japan. It can
# enter our model only through a commoner neighbour that tags it. A filter that suits one population
# can discard the best-known locus of another.
#
# ```{solution-end}
# ```
