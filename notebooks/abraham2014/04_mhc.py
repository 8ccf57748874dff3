# %% [markdown]
# # Inside and outside the MHC
#
# SNPs outside the MHC gave the paper an AUC of 0.72. Where does that signal come from?
#
# **Aims.** Split a score's accuracy by region. See how linkage disequilibrium can carry a signal
# past the edge of a window. Design the analysis that tells two explanations apart.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from replication import association
from replication.ledger import Paper, show_figure, show_source, show_table
from replication.plots.discrimination import plot_roc
from replication.plots.effects import plot_effects
from replication.plots.style import BLUE, GREY

paper = Paper("abraham2014")
steps, settings = paper.steps, paper.settings


def intervals(curves):
    rows = {label: (curve.auc, curve.low, curve.high) for label, curve in curves.items()}
    return pd.DataFrame(rows, index=["estimate", "low", "high"]).T


# %% [markdown]
# ## Five scores in four cohorts
#
# We train the SVM in UK2 on all SNPs, on the MHC and on the rest. The paper adds two scores that
# need no array. One is the HLA class. The other is a logistic regression on *tag SNPs*, each chosen
# to mark one DQ haplotype. The paper takes its tags from Monsuur and colleagues; we have one for
# each of the four haplotypes.

# %%
names = tuple(steps.EXTERNAL)
scored = {
    region: {name: steps.external_scores(settings, name, region) for name in names}
    for region in ("All SNPs", "MHC", "Non-MHC")
}
scored |= {
    method: steps.hla_scores(settings, method, names) for method in ("Tag SNPs", "HLA class")
}
curves = {
    method: {steps.EXTERNAL[name]: steps.roc(people) for name, people in cohorts.items()}
    for method, cohorts in scored.items()
}

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(7.5, 4.4))
plot_effects(
    ax,
    {method: intervals(rocs) for method, rocs in curves.items()},
    "AUC (95% interval)",
    reference=None,
)
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
paper.figure(
    "figS2",
    fig,
    caption="Five scores trained in UK2 and tested in the other cohorts.",
    alt="AUCs with intervals in four cohorts. All SNPs, the MHC and tag SNPs are close together, HLA class is lower and non-MHC SNPs are lowest.",
)

# %%
for method, claim in [("HLA class", "auc_hla"), ("Tag SNPs", "auc_tags")]:
    ranked = sorted(curves[method].values(), key=lambda curve: curve.auc)
    for end, curve in [("lowest", ranked[0]), ("highest", ranked[-1])]:
        paper.compare(f"{claim}_{end}", curve.auc, cases=curve.cases, controls=curve.controls)

# %% [markdown]
# Four tag SNPs do nearly as well as half a million SNPs. The highest AUCs of the two simple scores tend
# to be Italy's, where we enlarged the HLA effects, so we count those two claims as calibrated.
#
# The same split shows what the celiac score finds in type 1
# diabetes.

# %%
diabetes = {
    region: steps.roc(steps.external_scores(settings, "t1d", region, shared_with="t1d"))
    for region in ("All SNPs", "MHC", "Non-MHC")
}
fig, ax = plt.subplots(figsize=(4.8, 4.6))
plot_roc(ax, diabetes)
paper.figure(
    "figS3",
    fig,
    caption="Celiac scores as predictors of type 1 diabetes, on the 76,847 shared SNPs.",
    alt="Three ROC curves. All SNPs and the MHC nearly coincide, and the non-MHC curve is lower.",
)

# %% [markdown]
# ## Numbers that do not add up
#
# The paper gives 0.87 for the MHC, 0.72 for the rest and 0.87 for both. If a score is normal with
# the same spread in cases and controls, its AUC is $\Phi(d / \sqrt 2)$, where $d$ is the gap
# between their means in standard deviations. Independent scores, well combined, add their squared
# gaps:
#
# $$
# d_\text{both}^2 = d_\text{MHC}^2 + d_\text{rest}^2.
# $$

# %%
from scipy.stats import norm

gaps = np.sqrt(2) * norm.ppf([paper.published("auc_imm_mhc"), paper.published("auc_imm_non_mhc")])
print(f"Two independent scores would give {norm.cdf(np.hypot(*gaps) / np.sqrt(2)):.2f} together.")
print(f"The paper found {paper.published('auc_imm_grs')}.")

# %% [markdown]
# That hints that the two scores are not independent. The paper's MHC is the window from 29.7 to
# 33.3 Mb. But DQ2.5 usually lies on one long haplotype that recombination has seldom broken up, so
# SNPs beyond the window may still mark it.
#
# We planted such a marker at 28.3 Mb. It has no effect of its own, and we tuned how often it
# accompanies DQ2.5 until the non-MHC AUC was 0.72. Here is how it looks to a researcher.

# %%
genotypes, status = steps.cohort(settings, "uk2")
region = genotypes[(status == 0).to_numpy(), steps.in_mhc(genotypes.variants, 24e6, 36e6)].load()
tag = steps.study(settings).known_snps.loc["tag_DQ25", "ID"]
r2 = association.r2(region, region[:, (region.variants["ID"] == tag).to_numpy()])
weights = steps.train(settings, region="Non-MHC").snps
weights = weights[steps.in_mhc(weights, 24e6, 36e6)]

# %% tags=["hide-input"]
fig, (top, bottom) = plt.subplots(2, figsize=(7.5, 4.6), sharex=True)
top.scatter(region.variants["POS"] / 1e6, r2, s=8, rasterized=True)
top.set(ylabel="r² with the tag\nof DQ2.5", title="a  LD in controls")
bottom.vlines(weights["POS"] / 1e6, 0, weights["WEIGHT"].abs(), color=BLUE, linewidth=2)
bottom.set(
    xlabel="Position on chromosome 6 (Mb)", ylabel="Size of weight", title="b  The non-MHC model"
)
for ax in (top, bottom):
    ax.axvspan(29.7, 33.3, color=GREY, alpha=0.15, linewidth=0)
show_figure(
    fig,
    caption="The paper's MHC window is shaded. Barred from it, the model leans on SNPs outside that still mark DQ2.5.",
    alt="LD with DQ2.5 along chromosome 6, with a peak to the left of the shaded window, where the non-MHC model has its largest weight.",
)

# %% [markdown]
# ## A rival explanation
#
# We put that mechanism in, so finding it proves nothing. The plain reading also fits: the loci
# outside the MHC may hold more signal than the known odds ratios suggest. We simulate three worlds.
#
# 1. **Long-range LD**, the world of this chapter.
# 2. **Known loci only.** The marker is no commoner on DQ2.5 than on other haplotypes.
# 3. **More true signal.** As the second, with every non-HLA log odds ratio 1.7 times as large. That
#    is the variance of about three times as many loci, and we chose it to land near 0.72.
#
# In each we train in UK2 and test in Immunochip, and we add one analysis that the paper does not
# have: a wider window, from 25 to 34 Mb.

# %%
show_source(steps.immunochip_aucs)

# %%
no_reach = f"{steps.REACH}=0.05"
worlds = {
    "Long-range LD": (),
    "Known loci only": (no_reach,),
    "More true signal": (no_reach, "scales.non_hla=1.7"),
}
capped = steps.at_most_standard(settings)
results = {world: steps.immunochip_aucs(capped, changes) for world, changes in worlds.items()}

# %% tags=["hide-input"]
fig, ax = plt.subplots(figsize=(7.5, 4))
plot_effects(
    ax,
    {world: intervals(rocs) for world, rocs in results.items()},
    "AUC in Immunochip (95% interval)",
    reference=None,
)
published = [paper.published(claim) for claim in ("auc_imm_grs", "auc_imm_mhc", "auc_imm_non_mhc")]
ax.vlines(
    published, np.arange(3) - 0.4, np.arange(3) + 0.4, color="black", linewidth=1, label="Published"
)
ax.legend(loc="upper left")
show_figure(
    fig,
    caption="Three simulated worlds. Two of them give the published non-MHC AUC, and a wider window separates them.",
    alt="AUCs of four SNP sets in three worlds. With long-range LD the AUC collapses when the window is widened; with more true signal it does not.",
)

# %% [markdown]
# The known loci alone fall well short of 0.72. Both other worlds reach it, and they differ in two
# ways. With more true signal, all SNPs clearly beat the MHC alone, which the paper did not see.
# With long-range LD, the non-MHC AUC collapses when the window is widened.
#
# The first difference favours LD, but it rests on two numbers rounded to 0.87, and the truth may be
# a mixture. The second would settle the matter, and needs the real genotypes.
#
# ## Exercises
#
# ```{exercise}
# :label: abraham-stratify
# Here is a test that needs no refitting. If the non-MHC score is only a proxy for DQ2.5, what
# should happen to its AUC among people with the same number of DQ2.5 haplotypes? Try it in the
# combined cohort.
# ```
#
# ```{solution-start} abraham-stratify
# :class: dropdown
# ```

# %%
people = steps.external_scores(settings, "combined", "Non-MHC")
typed = steps.study(settings).cohort("combined").people.loc[people.index]
copies = (typed[["DQ_1", "DQ_2"]] == "DQ2.5").sum(axis=1)
groups = {"Everyone": people, "No DQ2.5": people[copies == 0], "One DQ2.5": people[copies == 1]}
show_table(
    pd.DataFrame(
        {"AUC (95% interval)": [f"{steps.roc(group):.2f}" for group in groups.values()]},
        pd.Index(groups, name="People"),
    ),
    caption="The non-MHC score within HLA groups.",
)

# %% [markdown]
# It falls towards 0.5. What remains within a group is the signal that is really outside the MHC.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: abraham-which-diabetes
# In Figure S3 the non-MHC celiac score predicts type 1 diabetes better than chance. Does that show
# that the two diseases share loci outside the MHC?
# ```
#
# ```{solution-start} abraham-which-diabetes
# :class: dropdown
# ```
#
# Not by itself. DQ2.5 raises the risk of both diseases, so a marker of DQ2.5 beyond the window
# predicts both. Our world has that marker and a few shared loci too, and the figure cannot tell
# how much each gives. Widening the window can.
#
# ```{solution-end}
# ```
