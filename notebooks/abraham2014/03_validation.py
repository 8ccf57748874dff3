# %% [markdown]
# # Taking the score abroad
#
# Does the British score work in other countries, does it beat HLA typing, and is it specific to
# celiac disease?
#
# **Aims.** Turn a hundred cross-validated models into one score. Test it with no retuning. Compare
# it with simpler scores in the same people.
#
# Cross-validation cannot see a fault that runs through a whole cohort. In the real UK2 the cases and the
# controls were typed on different arrays, for instance, and a model that learned to tell the arrays
# apart would do well in every fold. Only other cohorts can expose that.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication import evaluation
from replication.evaluation.liability import liability_variance
from replication.ledger import Paper, show_source, show_table
from replication.plots.discrimination import plot_roc
from replication.scoring import format_scoring_file

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings


def compare_auc(claim, curve):
    paper.compare(claim, curve.auc, cases=curve.cases, controls=curve.controls)


# %% [markdown]
# ## The consensus model
#
# Each fold gave its own weights at the best penalty. The final score averages the $M$ fits,
#
# $$
# \bar\beta_j = \frac{1}{M} \sum_{m=1}^{M} \hat\beta_j^{(m)},
# $$
#
# so a SNP that few folds chose gets a tiny weight. The average uses more SNPs than any one fit
# does. The paper cuts it back to about the chosen size without saying how. We keep the largest
# weights.

# %%
model = steps.train(settings)
snps = model.snps.iloc[np.argsort(-model.snps["WEIGHT"].abs().to_numpy())]

# %% tags=["hide-input"]
names = {"ID": "SNP", "CHROM": "Chromosome", "POS": "Position", "A1": "Allele", "WEIGHT": "Weight"}
paper.table(
    "tableS1",
    snps[list(names)]
    .rename(columns=names)
    .assign(Intercept=model.intercept)
    .reset_index(drop=True),
    caption="The simulated score, largest weights first. A person's score is the intercept plus each weight times their copies of the allele. Our copy of the paper lacks this table.",
    formats={"Weight": "{:.4f}", "Intercept": "{:.4f}"},
)
paper.compare("score_size", len(snps))

# %% [markdown]
# The size is that of UK2's flat peak, so other seeds can give a score a tenth as large.
#
# The weights are SVM coefficients, not log odds ratios, and the SNPs are simulated. Here is the
# same score in the format of the PGS Catalog, which `replication score` reads. The intercept moves
# everyone's score alike, so it goes in the header.

# %%
metadata = {
    "pgs_name": "simulated_celiac_svm",
    "trait_reported": "Celiac disease (simulated)",
    "weight_type": "SVM coefficient",
    "intercept": model.intercept,
    "note": settings.provenance,
}
paper.download(
    "tableS1_scoring_file.txt",
    format_scoring_file(snps, snps["WEIGHT"], snps["FREQUENCY"], metadata),
)

# %% [markdown]
# ## Three tests
#
# **Other cohorts.** We apply the frozen weights to UK1, Finn, NL and IT. UK1's smaller array lacks
# some of the score's SNPs, and each of those counts as its average in UK2.

# %%
show_source(steps.Trained.score)

# %%
abroad = {
    label: steps.roc(steps.external_scores(settings, name))
    for name, label in steps.EXTERNAL.items()
}

# %% [markdown]
# **HLA typing.** An earlier method, that of Romanos and colleagues, sorts people into three HLA
# classes and adds 57 known SNPs. The Immunochip array has those SNPs, but shares only 18,252 with
# UK2, so the SVM is trained again on that subset: on all of it, on the MHC alone (29.7 to 33.3 Mb),
# and without the MHC.
#
# The paper estimates the weights of the HLA classes in its own data. We fit both HLA models in UK2,
# so that every curve is an external test. It does not define the classes,
# so ours are an assumption.

# %%
show_source(steps.hla_classes)

# %%
immunochip = {
    region: steps.external_scores(settings, "immunochip", region, shared_with="immunochip")
    for region in ("All SNPs", "MHC", "Non-MHC")
}
for method in ("HLA + 57 SNPs", "HLA class"):
    immunochip[method] = steps.hla_scores(settings, method, ("immunochip",))["immunochip"]
rivals = {method: steps.roc(scored) for method, scored in immunochip.items()}

# %% [markdown]
# **Other diseases.** A score that flagged every immune disease would be a poor guide to endoscopy.
# The cohorts with type 1 diabetes, rheumatoid arthritis and Crohn's disease share 76,847 SNPs with
# UK2. We train on those, and use Finn to check that the reduced model still predicts celiac
# disease.

# %%
diseases = {
    label: steps.roc(steps.external_scores(settings, name, shared_with="t1d"))
    for name, label in ({"finn": "Celiac, Finn"} | steps.OTHER_DISEASES).items()
}

# %% tags=["hide-input"]
fig, axes = plt.subplot_mosaic("aabb;.cc.", figsize=(8.6, 8.9), gridspec_kw={"hspace": 0.08})
panels = {"a  Other cohorts": abroad, "b  Immunochip": rivals, "c  Other diseases": diseases}
for ax, (title, curves) in zip(axes.values(), panels.items(), strict=False):
    plot_roc(ax, curves)
    ax.set_title(title)
paper.figure(
    "fig3",
    fig,
    caption="Models trained in UK2 and tested elsewhere. a: The score on all SNPs. b: Scores on the SNPs shared with Immunochip, against HLA typing. c: The score on the 76,847 SNPs shared with the other diseases' array.",
    alt="Three panels of ROC curves: four similar high curves, five curves with the non-MHC one lowest, and four curves from celiac disease down to the diagonal.",
)

# %% [markdown]
# ## Other cohorts
#
# The curves of panel a lie close together, and close to the cross-validated AUC. In our world this
# is by design, since every cohort has the same causal loci, the same tags of DQ and no batch
# faults. In the paper it was a finding. All the cohorts are European, so it says nothing about other
# ancestries.
#
# The Italian curve owes its height to the effects that we tuned there, and it is often the highest. So
# we also give the highest AUC of the other three cohorts, which is the fairer test of that claim.

# %%
ranked = sorted(abroad.values(), key=lambda curve: curve.auc)
compare_auc("auc_external_lowest", ranked[0])
compare_auc("auc_external_highest", ranked[-1])
compare_auc("auc_external_finn", abroad["Finn"])
compare_auc("auc_external_uk1", abroad["UK1"])
print(f"The highest AUC without IT: {max(abroad[name].auc for name in abroad.keys() - {'IT'}):.3f}")

# %% [markdown]
# ## Against HLA typing
#
# In panel b the MHC alone does nearly as well as all SNPs. The HLA classes give a curve of three
# straight pieces, because they sort people into only three groups.

# %%
claims = ["auc_imm_grs", "auc_imm_mhc", "auc_imm_non_mhc", "auc_imm_hla57", "auc_imm_hla"]
best = rivals["All SNPs"]
paper.compare(
    {claim: curve.auc for claim, curve in zip(claims, rivals.values(), strict=False)},
    cases=best.cases,
    controls=best.controls,
)

# %% [markdown]
# The non-MHC AUC was tuned, and [the next page](04_mhc.py) explains how. All five scores were
# tested in the same people, so DeLong's paired method gives an interval for each gain.

# %%
status, svm = immunochip["All SNPs"]["status"], immunochip["All SNPs"]["score"]
gains = {
    method: evaluation.compare_aucs(status, svm, immunochip[method]["score"])
    for method in ("HLA class", "HLA + 57 SNPs", "MHC")
}
show_table(
    pd.DataFrame(
        {"Gain in AUC (95% interval)": [f"{gain:.3f}" for gain in gains.values()]},
        pd.Index(gains, name="All SNPs against"),
    ),
    caption="What the SVM on all shared SNPs adds in Immunochip.",
)
variances = liability_variance([best.auc, rivals["HLA + 57 SNPs"].auc], steps.PREVALENCE)
paper.compare(
    {
        "auc_gain_over_hla": gains["HLA class"].estimate,
        "auc_gain_over_hla57": gains["HLA + 57 SNPs"].estimate,
        "variance_gain_over_hla57": variances[0] - variances[1],
    }
)

# %% [markdown]
# The gain over HLA + 57 SNPs is the small difference of two larger things. The SVM reads DQ more
# finely than three classes do, while its rival is told which loci matter elsewhere. This experiment
# separates the two, by giving the rival all fifteen DQ genotypes in place of three classes.

# %%
method = "DQ genotype + 57 SNPs"
fine = steps.hla_scores(settings, method, ("immunochip",))["immunochip"]
print(f"{method}: AUC {steps.roc(fine):.3f}")
print(f"Gain of the SVM over it: {evaluation.compare_aucs(status, svm, fine['score']):.3f}")

# %% [markdown]
# The lead vanishes, or is reversed. So the SVM's gain measures what three classes throw away, and
# that depends on DQ effects which the paper does not print.
#
# ## Other diseases
#
# Type 1 diabetes shares DQ2.5 and DQ8 with celiac disease, so the score predicts it moderately. We
# tuned the size of those shared effects to the paper's AUC. The other two diseases share little
# with it, by our assumption, and their curves stay near the diagonal. Rheumatoid arthritis can even
# fall just below it: its risk haplotype, DR4, takes the place of DQ2.5 on some chromosomes.
#
# We guessed how much these diseases share, so the paper's 0.54 may well differ from ours.
# The reduced model's peak is as flat as the others, and may lie at the end of our path.

# %%
reduced = steps.train(settings, shared_with="t1d").peak
paper.compare({"auc_cv_reduced": reduced["auc"], "size_reduced": reduced["nonzero"]})
compare_auc("auc_finn_reduced", diseases["Celiac, Finn"])
compare_auc("auc_t1d", diseases["Type 1 diabetes"])
lower, higher = sorted(
    [diseases["Rheumatoid arthritis"], diseases["Crohn's disease"]], key=lambda curve: curve.auc
)
compare_auc("auc_unrelated_lowest", lower)
compare_auc("auc_unrelated_highest", higher)

# %% [markdown]
# ## Exercises
#
# ```{exercise}
# :label: abraham-overlap
# Suppose that nobody had looked for duplicates. Score the Immunochip samples that were removed, and
# compare their AUC with that of the rest. Do it for the model on all SNPs and for the non-MHC
# model.
# ```
#
# ```{solution-start} abraham-overlap
# :class: dropdown
# ```

# %%
everyone = steps.study(settings).cohort("immunochip")
seen = ~everyone.status.index.isin(status.index)
for region in ("All SNPs", "Non-MHC"):
    score = steps.train(settings, region=region, shared_with="immunochip").score(everyone.genotypes)
    new, old = (evaluation.auc(everyone.status[rows], score[rows]) for rows in (~seen, seen))
    print(f"{region}: {new:.3f} in new people, {old:.3f} in people from the training data")

# %% [markdown]
# A model tends to do better on people whom it has seen. The gap is widest where it leans on many
# weak SNPs, because their weights have partly fitted those people's noise.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-cheap-panel
# A laboratory can type only ten SNPs. How much AUC does it lose in Finn by using the ten largest
# weights?
# ```
#
# ```{solution-start} abraham-cheap-panel
# :class: dropdown
# ```

# %%
from dataclasses import replace

panel = replace(model, snps=snps.head(10))
print(f"Ten SNPs: {steps.roc(steps.validate(settings, panel, 'finn')):.3f}")
print(f"All {len(snps)}: {abroad['Finn']:.3f}")

# %% [markdown]
# Very little. That is peculiar to a disease with one dominant locus, and would not hold for type 2
# diabetes.
#
# ```{solution-end}
# ```
