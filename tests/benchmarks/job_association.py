"""From a bed file to a result file, against PLINK.

PLINK is timed as a whole command. Ours is timed inside a running Python, as in a notebook, with
the reading and writing; the jobs named "command" add the start of Python and its imports.
PLINK 1.9 is left out of kinship, PCA and the logistic scan, for which PLINK 2 has newer methods.
"""

import shutil
import sys

import numpy as np
import pandas as pd
from harness import COVARIATES, Command, Job

from replication import association
from replication.genotypes import read_genotypes
from replication.genotypes.output import write_rows
from replication.genotypes.tables import numbers, read_table

# As many pruned variants as one would take for kinship and ancestry.
SUBSET = 20_000


def jobs(bench):
    out, weights, subset = (bench.folder / name for name in ("result", "weights.tsv", "subset.txt"))
    genotypes = read_genotypes(bench.bed)
    effects = np.random.default_rng(1000).normal(size=bench.variants)
    write_rows(genotypes.variants[["ID", "A1"]].assign(WEIGHT=effects), weights)
    pruned = np.flatnonzero(association.prune(genotypes))
    size = min(SUBSET, len(pruned), bench.variants // 5)
    chosen = pruned[np.linspace(0, len(pruned) - 1, size).astype(int)]
    write_rows(genotypes.variants[["ID"]].iloc[chosen], subset)

    def plinks(first=None, second=None):
        shared = ["--bfile", bench.bed, "--threads", bench.threads, "--memory", 4000, "--out", out]
        options = {"plink1.9": first and [*first, "--allow-no-sex"], "plink2": second}
        return {
            name: Command([name, *shared, *words])
            for name, words in options.items()
            if words and shutil.which(name)
        }

    def from_file(analyse):
        return lambda: write_rows(analyse(read_genotypes(bench.bed)), out)

    def status(X):
        return X.people["PHENO1"].eq("2").to_numpy(int)

    def qc(X):
        variants, people = association.quality_report(X)
        write_rows(people, out.with_suffix(".people"))
        return variants

    def logistic(X):
        table = read_table(bench.covariates)
        covariates = pd.DataFrame({name: numbers(table, name, "") for name in COVARIATES})
        return association.logistic_scan(X, status(X), covariates)

    def score(X):
        table = read_table(weights)
        rows = X.variants[["ID", "A1"]].merge(
            table[["ID", "A1"]].assign(WEIGHT=numbers(table, "WEIGHT", weights)), how="left"
        )
        return X.people[["IID"]].assign(SCORE=association.score(X, rows["WEIGHT"].fillna(0)))

    def few(X):
        return X[:, X.variants["ID"].isin(read_table(subset)["ID"].tolist()).to_numpy()]

    qc_options, window = ["--freq", "--missing", "--hardy"], ["--indep-pairwise", 50, 5, 0.2]
    extract = ["--extract", subset]
    trend_peers = plinks(["--model", "trend-only"]) | {
        f"{name} --assoc": peer for name, peer in plinks(["--assoc"]).items()
    }
    glm_peers = plinks(None, ["--glm", "hide-covar", "--covar", bench.covariates])
    score_peers = plinks(["--score", weights, "header", "sum"], ["--score", weights, "header"])
    command = [sys.executable, "-c", "from replication.cli import main; main()"]
    scan = [*command, "scan", bench.bed]
    scoring = [*command, "score", bench.bed, "--weights", weights, "--same-strand"]
    adjusted = ["--pheno", bench.covariates, "--covariates", ",".join(COVARIATES)]
    return [
        Job("QC", from_file(qc), plinks(qc_options, qc_options), 2),
        Job(
            "trend test", from_file(lambda X: association.trend_test(X, status(X))), trend_peers, 2
        ),
        Job(
            "pruning",
            from_file(lambda X: X.variants.loc[association.prune(X), ["ID"]]),
            plinks(window, window),
            2,
        ),
        Job(
            f"kinship, {size:,} pruned variants",
            from_file(lambda X: association.related_pairs(few(X))),
            plinks(None, [*extract, "--make-king-table", "--king-table-filter", 0.0884]),
            2,
        ),
        Job(
            f"PCA, {size:,} pruned variants",
            from_file(lambda X: association.pca(few(X)).scores.reset_index()),
            plinks(None, [*extract, "--pca", 10, *["approx"] * (bench.people > 5000)]),
            2,
        ),
        Job("scoring, aligned weights", from_file(score), score_peers, 5),
        Job("logistic scan, 7 covariates", from_file(logistic), glm_peers, 10),
        Job("trend command", Command([*scan, "--test", "trend"]), trend_peers),
        Job("score command", Command(scoring), score_peers),
        Job("logistic command", Command([*scan, *adjusted]), glm_peers),
    ]
