# %% [markdown]
# # Leakage and the winner's curse
#
# Can a cross-validated score look excellent when there is nothing to predict?
#
# **Aims.** Commit the field's commonest mistake on purpose, and repair it. Explain why newly
# discovered effects shrink when they are measured again.
#
# ## Predicting a coin toss
#
# We make 400 people with 20,000 random SNPs, and assign disease by lot. Any honest AUC must be near 0.5.

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy.stats import norm
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from replication.ledger import Lesson, show_figure
from replication.runtime import random_stream

rng = random_stream(Lesson("primer").settings.seed, "leakage")
genotypes = rng.binomial(2, 0.3, size=(400, 20_000)).astype(np.float32)
status = rng.permutation(np.repeat([0, 1], 200))

# %% [markdown]
# Here is a plan that sounds careful: pick the 50 most associated SNPs, then cross-validate a model of them.


# %%
def select_then_validate(snps):
    chosen = SelectKBest(k=snps).fit_transform(genotypes, status)
    return cross_val_score(LogisticRegression(), chosen, status, cv=5, scoring="roc_auc").mean()


print(f"Cross-validated AUC: {select_then_validate(50):.2f}")

# %% [markdown]
# That is a publishable result, from noise. Each fold's model was fitted without its held-out people, but
# the SNPs were *chosen* with them. We kept exactly those SNPs that happened to fit everyone.
#
# This is **leakage**: the outcomes of the people who judge a model have helped to build it. The cure is to
# treat selection as part of the model, and repeat it inside every fold. A scikit-learn `Pipeline` does that.


# %%
def validate_everything(snps):
    model = make_pipeline(SelectKBest(k=snps), LogisticRegression())
    return cross_val_score(model, genotypes, status, cv=5, scoring="roc_auc").mean()


sizes = [2, 5, 15, 50, 150]
honest = [validate_everything(size) for size in sizes]
leaky = [select_then_validate(size) for size in sizes]

# %% tags=["hide-input"]
figure, ax = plt.subplots()
ax.semilogx(sizes, honest, "o-", label="SNPs chosen inside each fold")
ax.semilogx(sizes, leaky, "s--", label="SNPs chosen on everyone (a leak)")
ax.axhline(0.5, color="black", lw=0.7)
ax.set(xlabel="SNPs in the model", ylabel="Cross-validated AUC", ylim=(0.35, 1.02))
ax.set_xticks(sizes, sizes)
ax.legend()
show_figure(
    figure,
    caption="Two cross-validations of pure noise.",
    alt="With the leak the AUC climbs towards 1 as SNPs are added. Without it the AUC stays near 0.5.",
)

# %% [markdown]
# The rule covers anything that is learned from data: choosing SNPs, scaling, tuning a penalty, picking the
# best of several methods. Relatives on both sides of a split leak too.
#
# ## The winner's curse
#
# Selection also distorts real effects. An estimate is the truth plus noise, and we report it only if it is
# significant. When the **power**, or chance of reaching significance, is low,
# only lucky overestimates get through. If the true effect is $\mu$ standard
# errors and the bar is $c$, the mean reported $z$ is
#
# $$E[z \mid z > c] = \mu + \frac{\varphi(c - \mu)}{1 - \Phi(c - \mu)},$$
#
# with $\varphi$ and $\Phi$ the normal density and distribution function. We repeat one study 100,000 times.

# %%
true_effect, standard_error, bar = np.log(1.2), 0.045, norm.isf(5e-8 / 2)
estimates = rng.normal(true_effect, standard_error, size=100_000)
significant = estimates / standard_error > bar

# %% tags=["hide-input"]
figure, ax = plt.subplots()
ax.hist(
    [np.exp(estimates[~significant]), np.exp(estimates[significant])],
    np.exp(standard_error * (bar + np.arange(-55, 30) / 10)),
    stacked=True,
    histtype="stepfilled",
    label=["Not significant", "Genome-wide significant"],
)
ax.axvline(1.2, color="black", ls="--", label="True odds ratio")
ax.set(xlabel="Estimated odds ratio", ylabel="Studies")
ax.legend()
show_figure(
    figure,
    caption="The estimates are unbiased. Those that are reported are not.",
    alt="A bell curve centred on 1.2. Only its right tail is significant.",
)
print(
    f"{significant.mean():.0%} of studies find the SNP, and they report {np.exp(estimates[significant].mean()):.2f} on average."
)

# %% [markdown]
# Every discovery overstates the effect: the **winner's curse**. A score built on such weights is too
# confident. Shrinking the weights helps, and so does estimating them in fresh people.
#
# Only **external validation** settles matters: freeze every weight, and apply the score to another study.
#
# ```{exercise}
# :label: primer-best-of-many
# Twenty useless scores are tried on one test set of 100 cases and 100 controls, and the best is reported.
# What AUC should you expect?
# ```
#
# ```{solution-start} primer-best-of-many
# :class: dropdown
# ```

# %%
from replication import evaluation

outcome = np.repeat([0, 1], 100)
winners = [evaluation.auc(outcome, rng.normal(size=(200, 20))).max() for _ in range(200)]
print(f"The winner's mean AUC is {np.mean(winners):.2f}.")

# %% [markdown]
# A test set that chooses the winner has become a tuning set. Real methods are correlated, which makes the
# bias smaller, but not zero.
#
# ```{solution-end}
# ```
#
# ```{exercise}
# :label: primer-curse-size
# Use the formula to find the mean reported odds ratio when the study is two and four times as large.
# ```
#
# ```{solution-start} primer-curse-size
# :class: dropdown
# ```

# %%
for times in (1, 2, 4):
    error = standard_error / np.sqrt(times)
    gap = bar - true_effect / error
    reported = np.exp(true_effect + error * norm.pdf(gap) / norm.sf(gap))
    print(f"{times}x the people: power {norm.sf(gap):.0%}, reported odds ratio {reported:.2f}")

# %% [markdown]
# The curse lifts as power nears 100%, since the bar then selects nothing.
#
# ```{solution-end}
# ```
