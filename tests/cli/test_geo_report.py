"""What the page of --report says of a fit."""

import html
import re

import numpy as np
from geo_support import CLEAN, HELD, PLACES, ROWS, VALUES, as_text


def page(yoke, words):
    """Its text, with a bar in place of each run of tags."""
    yoke.run(f"geo {words} --report r.html")
    markup = (yoke.folder / "r.html").read_text()
    assert "<x-tag" not in markup
    return html.unescape(re.sub(r"(\s*<[^>]*>\s*)+", "|", markup))


def test_it_has_the_scores_of_validate_and_marks_what_was_held(yoke):
    yoke.write("d.csv", CLEAN)
    text = page(yoke, "fit d.csv --smoothness 1.5 -o m.json")
    scores = yoke.json("geo validate d.csv --model m.json")
    for part in [
        f"|RMSE|{scores['rmse']:.4g}|",
        "|Smoothness|1.5|held, not fitted|",
        *("|AIC|", "|BIC|", "|Method|Exact|", "|Residuals|", "|QQ plot|", "|Azimuth 135°|"),
        "Its variances and its intervals are about right.",
        "No row has a standardised residual beyond ±3.3",
    ]:
        assert part in text
    assert text.count("held, not fitted") == 1
    assert "How the work went" not in text
    too_sure = "--variance 0.1 --range 0.3 --smoothness 1.5 --nugget 0.01"
    assert "Its intervals are too narrow" in page(yoke, f"fit d.csv {too_sure}")


def test_outliers_are_named_and_set_neither_the_colours_nor_the_frame(yoke):
    rows = [[f"<x-tag>{i}", *row] for i, row in enumerate(ROWS)]
    rows[7][3], rows[20][1] = 45.6, 73.2
    yoke.write("d.csv", as_text("site x y z", rows))
    text = page(yoke, f"fit d.csv --value z {HELD} --anisotropy none")
    in_value, in_place = text.split("|Maps|")[0].split("|Outliers in ")[1:]
    assert "|Residual|<x-tag>7 (line 9)|" in in_value
    assert "1 row lies far" in in_place
    assert "Residuals beyond ±10 are drawn there." in text
    assert "|<x-tag>20 (line 22)|73.2|" in in_place
    data_map = text.split("|Maps|Data|")[1].split("|Prediction|")[0]
    assert "The colours stop short of 1 value" in data_map
    assert "|0.4|" in data_map


def test_it_says_what_the_model_is_of(yoke):
    days = [f"2024-03-0{1 + i % 3}" for i in range(60)]
    second = [np.exp(z / 2 + i % 5) if i % 2 else "" for i, z in enumerate(VALUES)]
    rows = zip(*PLACES.T, days, np.exp(VALUES), second, strict=True)
    yoke.write("d.csv", as_text("x y day a <x-tag>", rows))
    given = "--variance 1,1 --range 0.3 --nugget 0.1,1 --correlation 0.5 --nugget-correlation 0"
    form = "--covariance exponential --transform log --azimuth 60 --ratio 0.5 --time-range 2"
    text = page(yoke, f"fit d.csv --value a,<x-tag> --time day {form} {given} --neighbors 10")
    for part in [
        *(
            "|Time range|2 days|",
            "|Method|Vecchia|with 10 neighbours|",
            "The approximation was checked",
        ),
        *("20 observations at day 2024-03-02.", "|Lower limit|", "|Data of <x-tag>|"),
        *("|Azimuth 60°|", "|Azimuth 150°|", "|In time|", "|semivariance of log <x-tag>|"),
    ]:
        assert part in text
