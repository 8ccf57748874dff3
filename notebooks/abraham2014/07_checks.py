# %% [markdown]
# # Three checks on the score
#
# Would more people help? Is the score only detecting ancestry? Would a simpler method do as well?
#
# **Aims.** Read a learning curve. Adjust a penalised model for principal components. Compare the
# SVM with clumping and thresholding on the same folds.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score

from replication.ledger import Paper, show_figure, show_source, show_table
from replication.models.logistic import LogisticScore
from replication.plots.effects import plot_effects
from replication.plots.series import marker_styles

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings
svm = steps.train(settings)


def plot_path(ax, label, cv, style):
    """The first ten folds, which all models of one cohort share."""
    sizes, aucs = cv.nonzero[:10].mean(axis=0), cv.auc[:10].mean(axis=0)
    ax.plot(sizes[sizes >= 1], aucs[sizes >= 1], label=label, **style)
    ax.set(xscale="log", xlabel="SNPs with a non-zero weight", ylabel="Mean AUC in held-out folds")
    ax.xaxis.set_major_formatter("{x:g}")


def abroad(model, name="combined"):
    return steps.roc(steps.validate(settings, model, name))


# %% [markdown]
# ## Would more people help?
#
# The paper repeats its cross-validation in random subsets of UK2, and finds that 80% of the people
# do as well as all. Each subset is judged on its own few people, which is noisy. So we also test
# each subset's model in one fixed group, the combined cohort.

# %%
models = steps.subsample(settings, (0.1, 0.2, 0.4, 0.8)) | {1.0: svm}

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True)
for (share, model), style in zip(models.items(), marker_styles(), strict=False):
    plot_path(left, f"{share:.0%}", model.cv, style)
left.set_title("a  Cross-validation")
fig.legend(title="Share of UK2", ncols=len(models), loc="outside upper left")
right.plot(
    100 * np.array(list(models)),
    [abroad(model).auc for model in models.values()],
    "o-",
    color="black",
)
right.set(
    xlabel="Share of UK2 used for training (%)",
    ylabel="AUC",
    xlim=(0, 105),
    title="b  Finn, NL and IT",
)
paper.figure(
    "figS1",
    fig,
    caption="The SVM trained on subsets of UK2. a: Within each subset. b: Each subset's consensus model in the combined cohort.",
    alt="AUC against model size for five subsets, and external AUC rising slowly with the share of people used.",
)

# %% [markdown]
# A few hundred people are enough to find DQ. After that the curve climbs slowly, as weaker MHC
# signals and other loci come into reach. A flat stretch between 80% and 100% says little about a
# cohort ten times as large.
#
# ## Is it ancestry?
#
# If cases and controls come from different parts of the country, any SNP whose frequency varies by
# region will predict status. The leading *principal components* (PCs) of the genotypes measure such
# ancestry. The paper asks whether ten PCs predict status, and whether the SVM changes when it is
# adjusted for them. We put them in the model with no penalty,
#
# $$
# s_i = \beta_0 + \sum_{k=1}^{10} \gamma_k \,\text{PC}_{ik} + \sum_j \beta_j x_{ij},
# $$
#
# so that a SNP gains nothing by standing in for ancestry. Abroad we use the SNP weights alone.
#
# The PCs leave out the MHC, whose LD would otherwise become a component and absorb the real signal.
# As in the paper they are computed once, from all of UK2. The held-out people's genotypes therefore
# help to shape them, though their status does not.

# %%
show_source(steps.adjust_for_ancestry)

# %%
components, adjusted = steps.adjust_for_ancestry(settings)
status = steps.cohort(settings, "uk2")[1]
aucs = cross_val_score(
    LogisticScore(), components, status, cv=steps.folds(settings), scoring="roc_auc"
)
paper.compare("auc_pcs", aucs.mean())

# %% tags=["hide-input"]
fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6))
external = {}
for (label, model), style in zip(
    {"Unadjusted": svm, "With ten PCs": adjusted}.items(), marker_styles(), strict=False
):
    plot_path(left, label, model.cv, style)
    curves = {steps.EXTERNAL[name]: abroad(model, name) for name in ("finn", "nl", "it")}
    rows = {name: (curve.auc, curve.low, curve.high) for name, curve in curves.items()}
    external[label] = pd.DataFrame(rows, index=["estimate", "low", "high"]).T
plot_effects(right, external, "AUC (95% interval)", reference=None)
right.get_legend().remove()
right.set_title("b  Abroad")
left.set_title("a  Cross-validation in UK2")
left.legend()
paper.figure(
    "figS5",
    fig,
    caption="The SVM with and without ten principal components.",
    alt="Two AUC curves that nearly coincide, and nearly equal pairs of AUCs in three cohorts.",
)

# %% [markdown]
# We gave UK2 just enough hidden structure for the paper's AUC of 0.52. That is far too little to
# matter beside HLA, and the adjustment changes almost nothing. Success abroad is the stronger
# evidence, since British regional differences would not predict disease in Finland.
#
# ## Would a simpler score do?
#
# The usual way to [build a score](../primer/04_building_a_score.py) is *clumping and thresholding*.
# Test each SNP alone. Among SNPs in LD keep only the most significant. Add up the log odds ratios
# of those that pass a p-value threshold. The paper cites earlier work for the SVM's advantage, and
# here we measure it.
#
# The scan and the clumping are repeated inside each training fold. We try a usual clumping rule,
# and a strict one that reaches across the whole MHC.

# %%
rules = {"r² < 0.2 within 250 kb": (0.2, 250), "r² < 0.05 within 10 Mb": (0.05, 10_000)}
rivals = {"Sparse SVM": svm} | dict(
    zip(rules, steps.clump_and_threshold(settings, tuple(rules.values())), strict=False)
)

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(7, 4))
for (label, model), style in zip(rivals.items(), marker_styles(), strict=False):
    plot_path(ax, label, model.cv, style)
ax.legend()
show_figure(
    fig,
    caption="The SVM against clumping and thresholding under two rules, on the same ten folds of UK2.",
    alt="Three curves of AUC against the number of SNPs, with the SVM's peak the highest.",
)
rows = {
    label: {"SNPs": len(model.snps), "AUC (95% interval)": f"{abroad(model):.3f}"}
    for label, model in rivals.items()
}
show_table(
    pd.DataFrame.from_dict(rows, orient="index").rename_axis("Method"),
    caption="Each method's best model, tested in the combined cohort.",
)

# %% [markdown]
# Clumping has no good setting for this locus. A loose rule keeps many SNPs that mark DQ2.5, each
# with its full effect, and so counts one signal many times. A strict rule counts it once, but
# throws away neighbours that mark other haplotypes. And a SNP tested alone can get the wrong weight
# altogether, as the first exercise shows.
#
# The SVM estimates each weight given all the others. It also shrinks the weakest weights most, so
# it loses little when too many SNPs are let in. Under the strict rule, each false SNP arrives at
# full weight.
#
# ## Exercises
#
# ```{exercise}
# :label: abraham-marginal
# DQ8 raises the risk of celiac disease. Estimate the odds ratio of its tag SNP alone, and then
# together with the other three tags. Explain the difference.
# ```
#
# ```{solution-start} abraham-marginal
# :class: dropdown
# ```

# %%
tags, status = steps.hla_predictors(settings, "uk2", "Tag SNPs")
alone = {tag: LogisticScore().fit(tags[[tag]], status).weights_[tag] for tag in tags}
table = np.exp(
    pd.DataFrame({"Alone": alone, "Together": LogisticScore().fit(tags, status).weights_})
)
show_table(
    table.rename_axis("SNP"),
    caption="Odds ratios per allele.",
    formats=dict.fromkeys(table, "{:.2f}"),
)

# %% [markdown]
# Alone, DQ8 looks protective. A chromosome that carries DQ8 cannot carry DQ2.5, so it is compared
# with a mixture that includes the riskiest haplotype of all. Clumping and thresholding uses the
# first column, and the SVM something like the second.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-logistic
# Is it the hinge loss that matters, or the joint fit? Cross-validate the MHC of UK2 with the hinge
# loss, the logistic loss, and the logistic loss with half of the penalty moved to squared weights
# (the elastic net).
# ```
#
# ```{solution-start} abraham-logistic
# :class: dropdown
# ```

# %%
from replication.models.sparse import cross_validate_path

genotypes, status = steps.cohort(settings, "uk2")
mhc = genotypes[:, steps.in_mhc(genotypes.variants)].load()
for loss, l1_ratio in [("squared_hinge", 1), ("logistic", 1), ("logistic", 0.5)]:
    cv = cross_validate_path(
        mhc, status, 5, loss=loss, l1_ratio=l1_ratio, n_penalties=12, max_nonzero=100
    )
    print(f"{loss}, L1 share {l1_ratio}: best AUC {cv.summary()['auc'].max():.3f}")

# %% [markdown]
# They are nearly the same, as the paper also reports. The gain comes from fitting the SNPs
# together.
#
# ```{solution-end}
# ```
