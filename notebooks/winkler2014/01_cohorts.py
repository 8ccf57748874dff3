# %% [markdown]
# # Three cohorts and 41 markers
#
# Who was studied, what was measured in them, and how do we stand in for people whose data are private?
#
# **Aims.** Say what each of the three cohorts is for. Turn genotypes into the columns of a regression. Tell which of the simulator's numbers came from the paper and which we supplied.
#
# ## Why three cohorts?
#
# A score looks best in the people it was fitted to, so the paper moves it twice, each time closer to real use.
#
# | Cohort | Design | Its job |
# |---|---|---|
# | Type 1 Diabetes Genetics Consortium (T1DGC) | Patients and controls of European ancestry | **Training**: estimate the weights |
# | German set | Other patients and controls, typed in another laboratory | **Validation**: test the weights, unchanged |
# | BABYDIAB and BABYDIET | Children and siblings of patients, followed from birth | **Prospective test**: does the score say who *will* fall ill? |
#
# We simulate all three at the published sizes. `paper` holds the published results, and `study` makes the people.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import data_sim
from replication import evaluation
from replication.ledger import Paper, show_figure, show_source, show_table

paper = Paper("winkler2014")
steps = paper.steps
study = data_sim.load("winkler2014", paper.settings)
train, validation, children = (study.cohort(name) for name in ["t1dgc", "germany", "children"])

groups = {
    "T1DGC patients": train.people.query("status == 1"),
    "T1DGC controls": train.people.query("status == 0"),
    "German patients": validation.people.query("status == 1"),
    "German controls": validation.people.query("status == 0"),
}


# %% tags=["hide-input"]
def describe(people):
    def count(column):
        return f"{people[column].sum():,.0f} ({100 * people[column].mean():.1f})"

    age = people["diagnosis_age"].dropna()
    return {
        "People": f"{len(people):,}",
        "Age at diagnosis, years (mean ± SD)": f"{age.mean():.1f} ± {age.std():.1f}"
        if len(age)
        else None,
        "Men, n (%)": count("male"),
        "Affected relative, n (%)": count("affected_relative")
        if "affected_relative" in people
        else None,
    }


table1 = pd.DataFrame({name: describe(people) for name, people in groups.items()})
paper.table(
    "table1",
    table1.rename_axis("Characteristic"),
    caption="The simulated training and validation sets.",
)

# %% [markdown]
# The two tables agree because the simulator was given these numbers. Two things in them will matter later.
#
# Patients make up 79% of the training set, though only about 0.5% of children get the disease. A [case-control sample](../primer/02_odds_and_sampling.py) like this keeps odds ratios intact, but it inflates every absolute risk.
#
# The German patients were also diagnosed six years later on average. A validation set is rarely a second draw from the same population.
#
# ## HLA: one region, six classes
#
# The HLA class II genes, on chromosome 6, make the molecules that show fragments of protein to the immune system. They are inherited as a block, called a *haplotype*. Two haplotypes raise the risk of type 1 diabetes far more than any other common variant: DR3 and DR4-DQ8, which we shorten to DR4. Write X for any other.
#
# Each person has two haplotypes, so there are six classes. The paper numbers them from 6 (DR3/DR4) down to 1 (X/X).

# %% tags=["hide-input"]
classes = [*steps.HLA, "X/X"]
shares = pd.DataFrame(
    {
        name: 100 * people["HLA"].value_counts(normalize=True).reindex(classes)
        for name, people in {**groups, "Children": children.people}.items()
    }
)
fig, ax = plt.subplots(figsize=(7.5, 3))
shares.T.plot.barh(stacked=True, colormap="cividis", edgecolor="white", width=0.75, ax=ax)
ax.invert_yaxis()
ax.set(xlabel="Share of the group (%)", xlim=(0, 100))
ax.legend(title="HLA class", loc="upper left", bbox_to_anchor=(1, 1))
show_figure(
    fig,
    caption="HLA classes in each simulated group, from the highest risk (dark) to the lowest (light).",
    alt="Stacked bars. Most controls are X/X, while most patients carry DR3 or DR4 and many carry both. The children lie in between.",
)

# %% [markdown]
# DR3/DR4 is rare in controls and common in patients. The children lie between the two, because each has inherited one haplotype from a patient.
#
# The mixed pair DR3/DR4 is riskier than two copies of either haplotype. Counting copies could not express that, so each class gets its own 0/1 column. X/X gets none: it is the baseline against which the other five are measured.
#
# ## Forty SNPs
#
# A [SNP](../primer/01_genotypes.py) is a position in the genome where people differ by one letter. Each of these 40 had already been linked to the disease, and is named after a gene near it or after its band on the chromosome. A person's value is their number of copies of the risk allele: 0, 1 or 2.
#
# So 41 markers become 45 columns. Every later page gets them from this function.

# %%
show_source(steps.markers)
X = steps.markers(train)
show_table(
    X.iloc[:5, :7].astype(int).assign(Patient=train.status),
    caption="The first five people and seven columns of the training set, with the outcome.",
)

# %% [markdown]
# The mean of a SNP's column, halved, is the frequency of its risk allele. Comparing the allele's odds in patients and in controls gives a first estimate of its effect.

# %%
frequency = X.drop(columns=steps.HLA).groupby(train.status).mean() / 2
odds = frequency / (1 - frequency)

# %% tags=["hide-input"]
snps = pd.DataFrame(
    {
        "Frequency in controls": frequency.loc[0],
        "Frequency in patients": frequency.loc[1],
        "Odds ratio per allele": odds.loc[1] / odds.loc[0],
    }
).rename_axis("Simulated SNP")
snps["Among the paper's nine"] = snps.index.isin(steps.NINE)
paper.table(
    "tableS1",
    snps,
    caption="The 40 SNPs in the training set, in the order of the paper's Figure 1b. Our copy of the paper lacks its supplement, so this table has nothing to be compared with.",
    formats={"Odds ratio per allele": "{:.2f}"},
)

# %% [markdown]
# Most alleles are only a few percentage points more common in patients. None would be any use as a test on its own. The question of the chapter is what they are worth together.
#
# ## What we had to supply
#
# The simulator adds up a log odds of disease for each person: one term for the HLA class, and one for each copy of a risk allele. The loci are independent and do not interact.
#
# The paper's own weights are not legible in our copy, but their order is. We took the 40 effect sizes that other studies report, sorted them, and dealt them out in that order. So a simulated SNP has its namesake's frequency and rank, and not its exact effect. *CTSH* is the exception: it is last by weight in the paper yet thirteenth by importance, which suggests a negative weight, and we gave it one.

# %% tags=["hide-input"]
inputs = study.inputs()
ours = inputs.query("source in ['assumed', 'calibrated']").astype(str)
ours["basis"] = ours["note"].where(ours["source"] == "assumed", "Tuned to " + ours["claim"])
ours["parameter"] = ours["parameter"].str.removeprefix("cohorts.").str.replace(".", " ")
show_table(
    ours[["parameter", "value", "source", "basis"]].rename(columns=str.capitalize),
    caption="The inputs that we assumed, or tuned until one published number agreed. The file below lists every input.",
)
paper.download("inputs.csv", inputs.to_csv(index=False))

# %% [markdown]
# Six values are *calibrated*. Two scale the effects of HLA and of the SNPs, to match the two training AUCs. Two describe HLA in the German set, where DR3/DR4 is as telling as ever but HLA as a whole does less well. The last two set how common DR4 is in the children's families, and how strong the genetic effects are among them.
#
# A published number that was used in this way [cannot count as replicated](../../book/judging.md), and neither can the sizes below. The numbers marked *predicted* on later pages are the test.

# %% tags=["hide-input"]
sizes = ["train_cases", "train_controls", "validation_cases", "validation_controls"]
paper.compare(
    {claim: len(people) for claim, people in zip(sizes, groups.values(), strict=True)}
    | {"snps": len(snps), "children": len(children), "events": children.status.sum()}
)

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: winkler-hla-odds
# From the bar chart, guess the odds ratio of DR3/DR4 against X/X in the training set. Then compute it for every class. Which estimates are least precise, and why?
# ```
#
# ```{solution-start} winkler-hla-odds
# :class: dropdown
# ```

# %%
ratios = evaluation.odds_ratios_by_group(train.status, train.people["HLA"], baseline="X/X")
ratios.columns = ["Patients", "Controls", "Odds ratio", "95% low", "95% high"]
show_table(
    ratios.loc[classes].rename_axis("HLA class"),
    caption="Odds ratios against X/X in the training set.",
    formats=dict.fromkeys(ratios.columns[2:], "{:.1f}"),
)

# %% [markdown]
# The variance of a log odds ratio is the sum of the reciprocals of its four counts, so the smallest count rules. The riskiest classes have few controls, and thousands of patients cannot make up for that. The same shortage will limit what we can say about screening.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: winkler-inheritance
# A child gets one haplotype from a parent with diabetes and one from a parent without. Predict the frequency of DR3 among the children's haplotypes from the German patients and controls, and check it. Why might the prediction be a little off?
# ```
#
# ```{solution-start} winkler-inheritance
# :class: dropdown
# ```


# %%
def dr3_frequency(people):
    return np.mean(people[["HLA_1", "HLA_2"]] == "DR3")


parents = [dr3_frequency(groups[name]) for name in ["German patients", "German controls"]]
print(
    f"Mean of the parents: {np.mean(parents):.3f}. Children: {dr3_frequency(children.people):.3f}."
)

# %% [markdown]
# Each parent passes on either haplotype with equal chance, so the children's frequency is the mean of the parents'. Besides sampling error, the German set is not exactly the parents' population: the children's families have more DR4, and their patients are drawn with the training set's HLA effects.
#
# ```{solution-end}
# ```
