# %% [markdown]
# # Following children from birth
#
# So far the score has told patients from controls after the fact. Can it say, at birth, who will fall ill?
#
# **Aims.** Estimate risk by age when follow-up is incomplete. Read Kaplan-Meier curves, their numbers at risk and the log-rank test. Ask whether the SNPs add anything once HLA is known.
#
# From the primer: [judging a score](../primer/05_judging_a_score.py).
#
# ## The children and their scores
#
# BABYDIAB and BABYDIET followed children who have a parent or sibling with type 1 diabetes. The *event* is diabetes or the appearance of two or more islet autoantibodies, which are signs that the immune system has begun to attack the cells that make insulin.
#
# We score the children with the ten-marker model, HLA and the paper's nine SNPs, with the weights frozen as fitted in the training set. Like the paper, we then cut at the 10th, 50th and 90th centiles of their scores.

# %%
import matplotlib.pyplot as plt
import numpy as np

import data_sim
from replication import evaluation
from replication.ledger import Paper, show_source, show_table
from replication.plots.style import BLUE, GREY
from replication.plots.survival import plot_kaplan_meier

paper = Paper("winkler2014")
steps = paper.steps
study = data_sim.load("winkler2014", paper.settings)
train, validation, cohort = (study.cohort(name) for name in ["t1dgc", "germany", "children"])

show_source(steps.ten_marker_model)
model = steps.ten_marker_model(train)
children = cohort.people.assign(score=model.predict_proba(steps.markers(cohort))[:, 1])
bands = ["<10th", "10th–50th", "50th–90th", ">90th"]
children["band"] = evaluation.quantile_groups(children["score"], [0.1, 0.5, 0.9], bands)

# %% [markdown]
# ## Risk when follow-up is incomplete
#
# A child last seen healthy at four may yet fall ill at six. Such a child is *censored*. To count them as healthy for good would understate the risk, and to drop them would overstate it.
#
# The Kaplan-Meier estimate uses each child for as long as they were watched. At each age $t_i$ when $d_i$ events happen among the $n_i$ children still followed and healthy, a share $1 - d_i/n_i$ gets through. The risk by age $t$ is the chance of not getting through them all:
#
# $$
# \text{risk}(t) = 1 - \prod_{t_i \le t} \left(1 - \frac{d_i}{n_i}\right).
# $$
#
# This assumes that children who leave have the same outlook as those who stay. It takes three lines.

# %%
by_age = children.sort_values("time").assign(at_risk=np.arange(len(children), 0, -1))
to_five = by_age.query("time <= 5")
overall = 1 - np.prod(1 - to_five["event"] / to_five["at_risk"])
print(
    f"Risk by the age of five: {overall:.1%}, from {to_five['event'].sum()} of the {children['event'].sum()} events"
)

# %% [markdown]
# That is several times the lifetime risk of a child with no affected relative. Now we do the same within each band of the score.
#
# Panel c of the next figure asks the harder question. Children with DR3/DR4 or DR4/DR4 would be picked by HLA typing anyway. Does the score still sort *them*?

# %%
high_hla = children[children["HLA"].isin(["DR3/DR4", "DR4/DR4"])].copy()
high_hla["band"] = evaluation.quantile_groups(
    high_hla["score"], [0.9], ["≤90th", ">90th"], reference=children["score"]
)
controls = model.predict_proba(steps.markers(validation)[validation.status == 0])[:, 1]

# %% tags=["hide-input"]
fig = plt.figure(figsize=(9, 7.2))
upper, lower = fig.subfigures(2, height_ratios=[1, 2])
ax, edges = upper.subplots(), np.linspace(0, 1, 21)
for scores, look in [
    (children["score"], {"color": BLUE, "alpha": 0.6, "label": "Children"}),
    (controls, {"color": GREY, "histtype": "step", "linewidth": 1.5, "label": "German controls"}),
]:
    ax.hist(scores, edges, weights=np.full(len(scores), 100 / len(scores)), **look)
ax.set(title="a  Scores", xlabel="Ten-marker risk score", ylabel="Share of the group (%)")
ax.legend(loc="upper left", ncols=2)
ax.margins(y=0.25)

panels = {"b  All children": children, "c  DR3/DR4 or DR4/DR4": high_hla}
for ax, (title, group) in zip(
    lower.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.08}), panels.items(), strict=True
):
    highest_first = group["band"].cat.reorder_categories(group["band"].cat.categories[::-1])
    plot_kaplan_meier(
        ax,
        group["time"],
        group["event"],
        highest_first,
        ticks=[0, 5, 10, 15],
        intervals=group is high_hla,
        xlabel="Age (years)",
    )
    test = evaluation.log_rank(group["time"], group["event"], group["band"])
    ax.set_title(f"{title} (p = {test.p:.2g})")
ax.set_ylim(0, 1.1 * ax.get_ylim()[1])
paper.figure(
    "fig5",
    fig,
    caption="The ten-marker score in the children. (a) Its distribution, beside that of the German controls. (b, c) Cumulative risk of multiple autoantibodies or diabetes, by centile of the score among all the children, with log-rank p-values. The shaded bands are 95% intervals.",
    alt="The children's scores are shifted upwards from the controls'. Risk climbs steeply in early childhood in the highest tenth and stays low in the other bands. Among children with high-risk HLA the two curves have wide bands.",
)

# %% [markdown]
# The children's scores sit above the controls', as relatives' should. The highest tenth pulls away early and far.
#
# Read the numbers at risk before you read the right-hand end of a curve. Where few children remain, one event makes a large step.
#
# The *log-rank test* compares whole curves. At each event it asks which group the child came from, against what the groups' numbers at risk would predict, and it adds up the excess.

# %%
risks = evaluation.kaplan_meier_risks(children["time"], children["event"], children["band"], at=5)
for band in bands[:3]:
    pair = children[children["band"].isin([band, ">90th"])]
    risks.loc[band, "p"] = evaluation.log_rank(pair["time"], pair["event"], pair["band"]).p

# %% tags=["hide-input"]
HEADINGS = {
    "people": "Children",
    "events": "Events, at any age",
    "risk": "Risk by five",
    "low": "95% low",
    "high": "95% high",
    "p": "p against >90th",
}
PERCENT = dict.fromkeys(["Risk by five", "95% low", "95% high"], "{:.1%}")
show_table(
    risks.rename(columns=HEADINGS).rename_axis("Centile"),
    caption="Risk by band of the score.",
    formats=PERCENT | {"p against >90th": "{:.1e}"},
)

by_claim = risks.set_axis(["bottom_decile", "10_to_50", "50_to_90", "top_decile"])
paper.compare(
    {f"risk_{name}": value for name, value in by_claim["risk"].items()}
    | {f"p_{name}": value for name, value in by_claim["p"].iloc[:3].items()}
    | {
        "events_top_decile": risks.loc[">90th", "events"],
        "share_of_events_top_decile": risks.loc[">90th", "events"] / risks["events"].sum(),
    }
    | {f"children_{name}": value for name, value in by_claim["people"].items()}
)

# %% [markdown]
# We tuned the strength of the genetic effects in the children to the risk in the highest tenth. We also fixed the number of events, and took the share of them that come before five from the paper's risks. That leaves the other bands little freedom, so their agreement is weak evidence, and the two middle ones are marked as not informative. Our risk tends to be somewhat higher than the paper's in the second-highest band and lower in the next: a smooth score gives a steadier rise than the paper saw.
#
# The tuning did not have far to go: the effects in the children are about nine tenths of those in the training set (see [the inputs](01_cohorts.py)). So weights from a case-control study are roughly enough to explain what happened to these children, although their outcome includes autoantibodies.
#
# ## Within the high-risk HLA group
#
# These are the numbers behind panel c. The cut is still the 90th centile of all the children.

# %%
within = evaluation.kaplan_meier_risks(high_hla["time"], high_hla["event"], high_hla["band"], at=5)

# %% tags=["hide-input"]
show_table(
    within.rename(columns=HEADINGS).rename_axis("Centile"),
    caption="Children with DR3/DR4 or DR4/DR4.",
    formats=PERCENT,
)

below, above = within.iloc[0], within.iloc[1]
paper.compare(
    {
        "hla_children": len(high_hla),
        "hla_children_above": above["people"],
        "hla_children_below": below["people"],
        "hla_risk_above": above["risk"],
        "hla_risk_below": below["risk"],
        "hla_p": evaluation.log_rank(high_hla["time"], high_hla["event"], high_hla["band"]).p,
        "hla_events": within["events"].sum(),
        "hla_events_above": above["events"],
        "hla_share_of_events_above": above["events"] / within["events"].sum(),
    }
)

# %% [markdown]
# We tuned the size of this group, and not how it splits. The comparison rests on a few dozen events, of which only a handful fall in the lower group. Its p-value swings widely from one simulated cohort to the next, although the SNPs do matter in every one. The first exercise finds a sharper test.
#
# One more caution applies to the real study and not to ours. Some of its validation patients were the parents of these children, so its two tests of the score are not fully independent.
#
# ## Exercises
#
# ```{exercise}
# :label: winkler-cox
# Cutting a score in two throws information away. Use all the children in a Cox regression that compares each only with others of the same HLA class, and estimate the hazard ratio per standard deviation of the SNP part of the score.
# ```
#
# ```{solution-start} winkler-cox
# :class: dropdown
# ```

# %%
from lifelines import CoxPHFitter

snp_score = steps.markers(cohort)[steps.NINE] @ model.weights_[steps.NINE]
data = children[["time", "event"]].assign(
    HLA=children["HLA"].astype(str), snps=snp_score / snp_score.std()
)
cox = CoxPHFitter().fit(data, "time", "event", strata="HLA").summary.loc["snps"]
print(
    f"Hazard ratio per SD: {cox['exp(coef)']:.2f} ({cox['exp(coef) lower 95%']:.2f}, {cox['exp(coef) upper 95%']:.2f}), p = {cox['p']:.1e}"
)

# %% [markdown]
# The *hazard* is the rate of events among those still healthy. This test uses all 99 events and the whole range of the score, so it usually gives far stronger evidence than panel c that the SNPs add to HLA.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: winkler-trial
# You are planning a trial of a treatment that should halve the risk by the age of five. For 80% power at the 5% level, how many children must you enrol, and how many must you screen, if you take (a) all relatives, (b) the highest tenth?
# ```
#
# ```{solution-start} winkler-trial
# :class: dropdown
# ```

# %%
for name, risk, share in [
    ("All relatives", overall, 1),
    ("Highest tenth", risks.loc[">90th", "risk"], 0.1),
]:
    treated = risk / 2
    per_arm = (
        (1.96 + 0.84) ** 2 * (risk * (1 - risk) + treated * (1 - treated)) / (risk - treated) ** 2
    )
    print(f"{name}: enrol {2 * per_arm:,.0f}, screen {2 * per_arm / share:,.0f}")

# %% [markdown]
# Selection shrinks the trial several times over, at the price of screening more families. Genotyping is cheap beside years of treatment and visits, and fewer children who would have stayed healthy are exposed to a drug. This is the use that the paper has in mind.
#
# ```{solution-end}
# ```
