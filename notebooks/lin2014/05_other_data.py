# %% [markdown]
# # Seven learners on eight data sets
#
# Is the rule model better in general, on data that we did not simulate?
#
# **Aims.** Add support vector machines to the comparison. Repeat it on six real data sets. See what a
# test on data drawn from one's own model can show.
#
# A support vector machine (SVM) looks for the boundary that leaves the widest margin between the two
# classes. Its score for a person $x$ is a weighted sum of their likeness to the training people,
#
# $$f(x) = b + \sum_i w_i\, K(x_i, x),$$
#
# and the *kernel* $K$ sets the boundary's shape: flat (linear), freely curved (Gaussian) or polynomial.
# We complete the DPT-1 comparison with all three, on the same splits as before.

# %%
import matplotlib.pyplot as plt
import pandas as pd
import seaborn as sns

from replication.ledger import Paper, show_figure, show_source

paper = Paper("lin2014")
steps, settings = paper.steps, paper.settings
show_source(steps.grids)

repeats = steps.paper_splits(settings)
svms = steps.split_aucs(steps.SVMS, steps.DPT1, settings, repeats).mean()
_, status = steps.data_set(steps.DPT1, settings)
claims = {f"auc_{steps.CLAIMS[name]}": auc for name, auc in svms.items()}
paper.compare(claims, cases=status.sum(), controls=(1 - status).sum())

# %% [markdown]
# Like logistic regression, our SVMs do much better than the paper's.
#
# ## Real data
#
# So far every result rests on our guesses about DPT-1. The paper also ran the comparison on six public
# benchmark sets, and those we have: sonar echoes, and five medical tables of 106 to 768 rows. They come
# from the KEEL and UCI repositories, and the note that can be downloaded below gives their sources and
# terms. The paper names them only briefly, so ours may be other versions.
#
# Its last data set is drawn from its own fitted model: a severity for each of 356 people, then ten
# rules and an outcome. We do the same with the model of [an earlier page](03_latent_trait.py). These
# seven sets have 10 splits each, and 100 at `full` effort.

# %%
counts = {steps.DPT1: repeats}
for name in [steps.FROM_MODEL, *steps.BENCHMARKS]:
    counts[name] = settings.by_effort(quick=2, standard=10, full=100)
aucs = {name: steps.split_aucs(steps.LEARNERS, name, settings, n) for name, n in counts.items()}

table4 = pd.DataFrame({name: splits.mean() for name, splits in aucs.items()}).T
paper.table(
    "table4",
    table4.rename_axis("Data"),
    caption="Mean test AUC. The first two rows are simulated, and the other six are real data.",
)
paper.download("benchmark-sources.txt", (paper.folder / "data/README.md").read_text("utf-8"))

# %% [markdown]
# Our copy of the paper lacks its Table 4, so the numbers have nothing to be compared with. Its text
# says that the rule model did best on every set. The differences are easier to see than the AUCs.

# %%
leads = table4.drop(columns=steps.RULES).rsub(table4[steps.RULES], axis=0)

# %% tags=["hide-input"]
figure, ax = plt.subplots(figsize=(8, 4.2))
scale = {"vmin": -0.15, "vmax": 0.15, "cmap": "RdBu", "cbar_kws": {"label": "Lead in AUC"}}
sns.heatmap(
    leads.rename(columns=lambda name: name.replace(" ", "\n")),
    annot=True,
    fmt="+.2f",
    ax=ax,
    **scale,
)
ax.set(xlabel="Comparator", ylabel="Data")
show_figure(
    figure,
    caption="The rule model's mean AUC minus each comparator's. It leads where the number is positive.",
    alt="A heat map of eight data sets by six comparators. On the real sets the "
    "tree's column is mostly positive and the others are mostly negative.",
)
first = (leads.loc[steps.BENCHMARKS] > 0).all(axis=1).sum()
print(f"The rule model comes first on {first} of the {len(steps.BENCHMARKS)} real sets.")

# %% [markdown]
# The rule model usually matches or beats the single tree, which is the other model here that can be read as rules.
# It usually trails the forest, and on most sets a linear model too. No simulator of ours is involved in
# the six real rows, so this is the chapter's firmest evidence against a general lead. It is evidence
# about our implementation: the paper used other software, with settings that we cannot see.
#
# Even on data drawn from the latent-trait model, the rule model gains nothing on logistic regression.
# There the true risk depends only on a weighted sum of the ten columns, which is just what a linear
# model fits.
#
# ## Exercises
#
# ```{exercise}
# :label: lin-sonar
# The sonar set has 60 columns, each the energy in one frequency band. Why might ten short rules do
# badly there? Count the columns that they use.
# ```
#
# ```{solution-start} lin-sonar
# :class: dropdown
# ```

# %%
_, rule_sets = steps.held_out(steps.RULES, "Sonar", settings, counts["Sonar"])
used = [len({c.column for rule in rules for c in rule.conditions}) for rules in rule_sets]
print(f"Ten rules use {min(used)} to {max(used)} of the 60 bands")

# %% [markdown]
# The signal is spread thinly over many bands. The rules see about half of them at most, and each only as
# above or below a cut-off. The forest and the SVMs can use them all. A polygenic trait is a far more
# extreme case of the same thing, which is why short rules are rarely made from SNPs.
#
# ```{solution-end}
# ```
