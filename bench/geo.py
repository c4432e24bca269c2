"""Measures Yoke's geostatistics, checks the answers, and prints Markdown tables.

Parts:
  rainfall   a whole fit on the CPU, beside R's fields
  gpu        one likelihood beside cuSOLVER, in mixed precision, and of each kind of model
  satellite  the whole satellite set, fitted and predicted on a GPU in mixed precision
  vecchia    one pass over a million points, its growth with the size, and its error
  large      ten million points, fitted with a free smoothness, and a million predicted
  laptop     the satellite set by Vecchia's approximation on the CPU, beside R's GpGp if installed
  unequal    one likelihood on three unequal CPU ranks, and on a GPU rank for which CPU ranks
             generate (8 physical cores)
"""

import argparse
import itertools
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import geo_unequal

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("YOKE_TEST_DATA", ROOT.parent / "shared/data")).resolve() / "geo"

FIELDS = """
suppressMessages(library(fields))
rain <- read.csv(commandArgs(TRUE)[1])
time <- system.time(fit <- spatialProcess(cbind(rain$xs, rain$ys), rain$log_precip, smoothness = 1))
cat(time[["elapsed"]], format(fit$summary[["lnProfileLike.FULL"]], digits = 12))
"""

GPGP = """
suppressMessages(library(GpGp))
arguments <- commandArgs(TRUE)
train <- as.matrix(read.csv(arguments[1]))
test <- as.matrix(read.csv(arguments[2]))
set.seed(1)
seconds <- function(work) sum(system.time(work)[c("user.self", "sys.self")])
fitting <- seconds(fit <- fit_model(train[, 3], train[, 1:2], NULL, arguments[3], silent = TRUE))
kriging <- seconds(mean <- predictions(fit, test[, 1:2], matrix(1, nrow(test)), m = 60))
cat(fitting, kriging, sqrt(mean((mean - test[, 3])^2)))
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def timed_geo(build: Path, *arguments: str | Path) -> tuple[float, dict[str, Any]]:
    """The whole command's time, from its start to its end, and its JSON."""
    start = time.perf_counter()
    printed = output_of(build / "yoke", "geo", *arguments, "--json")
    return time.perf_counter() - start, json.loads(printed)


def print_table(*rows: list[str]) -> None:
    header, *body = rows
    for row in [header, ["---"] * len(header), *body]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def rainfall(build: Path) -> None:
    file = DATA / "rainfall.csv"
    model = ["--coords", "xs,ys", "--value", "log_precip", "--trend", "linear", "--smoothness", "1"]
    seconds, fit = timed_geo(build, "fit", file, *model, "--device", "cpu")
    peer_seconds, peer_loglik = map(float, output_of("Rscript", "-e", FIELDS, file).split())
    if fit["loglik"] < peer_loglik - 1e-3:
        raise SystemExit(f"our log-likelihood is {fit['loglik']}, but that of fields {peer_loglik}")
    print_table(
        [f"{fit['device_model']}, {fit['threads']} threads", "seconds", "log-likelihood"],
        ["Yoke", f"{seconds:.3g}", f"{fit['loglik']:.5f}"],
        ["fields", f"{peer_seconds:.3g}", f"{peer_loglik:.5f}"],
    )


def gpu(build: Path) -> None:
    for table in ["double", "mixed", "models"]:
        subprocess.run([build / "bench/geo_gpu_bench", table], check=True)


def satellite(build: Path) -> None:
    train, test = DATA / "satellite_train.csv", DATA / "satellite_test.csv"
    columns = ["--coords", "lon,lat", "--value", "temp", "--distance", "euclidean"]
    how = ["--device", "cuda", "--precision", "mixed"]
    parameters = ["smoothness", "variance", "range", "nugget"]
    scores = ["mae", "rmse", "crps", "coverage"]
    rows = [[*parameters, "evaluations", "fit, s", "predict, s", *scores]]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.json"
        for held in [["--smoothness", "0.5"], []]:
            fitting, fit = timed_geo(build, "fit", train, *columns, *held, *how, "-o", model)
            if not fit["converged"]:
                raise SystemExit("the fit did not converge")
            kriging, result = timed_geo(
                build, "predict", train, "--model", model, "--at", test, *how
            )
            numbers = [*map(fit.get, [*parameters, "evaluations"]), fitting, kriging]
            rows.append([f"{number:.4g}" for number in [*numbers, *map(result.get, scores)]])
    print_table(*rows)


def vecchia(build: Path) -> None:
    for table in ["pass", "growth", "error"]:
        subprocess.run([build / "bench/geo_vecchia_bench", table], check=True)


def large(build: Path, points: int = 10_000_000) -> None:
    truth = {"variance": 1, "range": 0.01, "smoothness": 0.8, "nugget": 0.01}
    flags = [f"--{name}={value}" for name, value in truth.items()]
    with tempfile.TemporaryDirectory() as folder:
        field, train, test, model = (
            Path(folder) / name for name in ["field.csv", "train.csv", "test.csv", "model.json"]
        )
        drawing, _ = timed_geo(
            build, "simulate", f"--points={points * 11 // 10}", *flags, "-o", field
        )
        with field.open("rb") as rows, train.open("wb") as first, test.open("wb") as rest:
            header = next(rows)
            first.writelines(itertools.chain([header], itertools.islice(rows, points)))
            rest.writelines(itertools.chain([header], rows))
        fitting, fit = timed_geo(build, "fit", train, "-o", model)
        kriging, result = timed_geo(
            build, "predict", train, "--model", model, "--at", test, "-o", field
        )
    errors = fit["standard_errors"]
    print_table(
        [f"{fit['points']} points, {fit['device_model']}", "true", "estimate", "standard error"],
        *(
            [name, str(value), f"{fit[name]:.5g}", f"{errors[name]:.2g}"]
            for name, value in truth.items()
        ),
    )
    figures = {
        "simulate, s": drawing,
        "fit, s": fitting,
        "of which reading, s": fit["load_seconds"],
        "passes": fit["evaluations"],
        "neighbours": fit["neighbors"],
        "predict, s": kriging,
        "coverage": result["coverage"],
    }
    print_table(list(figures), [f"{figure:.4g}" for figure in figures.values()])
    if any(abs(fit[name] - value) > 4 * errors[name] for name, value in truth.items()):
        raise SystemExit("an estimate is over four standard errors from the truth")


def on_one_core(build: Path, train: Path, test: Path, held: list[str]) -> list[float]:
    """The processor's seconds to fit and to predict, the RMSE and the CRPS."""

    def counted(*arguments: str | Path) -> tuple[float, dict[str, Any]]:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        _, result = timed_geo(build, *arguments, "--device=cpu", "--threads=1", "--method=vecchia")
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, result

    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.json"
        fitting, _ = counted("fit", train, "--distance=euclidean", *held, "-o", model)
        kriging, result = counted("predict", train, "--model", model, "--at", test)
    return [fitting, kriging, result["rmse"], result["crps"]]


def laptop(build: Path) -> None:
    whole = [DATA / "satellite_train.csv", DATA / "satellite_test.csv"]
    has_peer = (
        shutil.which("Rscript")
        and not subprocess.run(
            ["Rscript", "-e", "library(GpGp)"], capture_output=True, check=False
        ).returncode
    )
    rows = [["one core", "fit, s", "predict, s", "RMSE", "CRPS"]]
    with tempfile.TemporaryDirectory() as folder:
        tenth = [Path(folder) / file.name for file in whole]
        for file, part in zip(whole, tenth, strict=True):
            part.write_text("".join(file.read_text().splitlines(keepends=True)[::10]))
        for name, (train, test), held, family in [
            ("smoothness 0.5", whole, ["--smoothness=0.5"], "exponential_isotropic"),
            ("every tenth row, free smoothness", tenth, [], "matern_isotropic"),
        ]:
            rows.append(
                [f"Yoke, {name}", *(f"{x:.4g}" for x in on_one_core(build, train, test, held))]
            )
            if has_peer:
                peer = output_of(
                    "env",
                    "OMP_NUM_THREADS=1",
                    "OPENBLAS_NUM_THREADS=1",
                    "Rscript",
                    "-e",
                    GPGP,
                    train,
                    test,
                    family,
                )
                rows.append([f"GpGp, {name}", *(f"{float(x):.4g}" for x in peer.split()[-3:]), ""])
    print_table(*rows)


PARTS: dict[str, Callable[[Path], None]] = {
    part.__name__: part for part in [rainfall, gpu, satellite, vecchia, large, laptop]
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=[*PARTS, "unequal"])
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="where the command is")
    geo_unequal.add_flags(parser)
    args = parser.parse_args()
    if args.part == "unequal":
        geo_unequal.unequal(args)
    else:
        PARTS[args.part](args.build)


if __name__ == "__main__":
    main()
