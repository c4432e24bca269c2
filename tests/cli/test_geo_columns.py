"""Times, factors, several variables and error variances, from a table to the output."""

import datetime
import json

import numpy as np
import pytest
from geo_support import CLEAN, HELD, PLACES, ROWS, VALUES, as_text, krige, loglik, read_numbers

FIT = f"geo fit d.csv --coords x,y --value z {HELD}"
PREDICT = "geo predict d.csv --model m.json"

# Twenty places, each on three days across the end of February in a leap year.
STATIONS = np.repeat(PLACES[:20], 3, axis=0)
DAYS = np.tile([0, 1, 3], 20)
START = datetime.datetime(2024, 2, 28, tzinfo=datetime.timezone.utc)
IN_TIME = f"{FIT} --time t --time-range 2"
SPACE_TIME = np.column_stack([STATIONS, DAYS * 0.3 / 2])

ROCKS = np.array(["shale", "chalk", "red marl"])[np.arange(60) % 3]
BY_ROCK = np.column_stack([np.ones(60), ROCKS == "red marl", ROCKS == "shale"])


def table(*columns, header="x,y,z,t", places=PLACES, values=VALUES):
    rows = zip(*places.T, values, *columns, strict=True)
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


def dated(form, hours=0):
    moments = [START + datetime.timedelta(days=int(day), hours=hours) for day in DAYS]
    return table([moment.strftime(form) for moment in moments], places=STATIONS)


def rocks_with(row, text):
    return table([*ROCKS[:row], text, *ROCKS[row + 1 :]], header="x,y,z,rock")


@pytest.mark.parametrize(
    ("text", "first_day"),
    [
        (table(DAYS, places=STATIONS), "0"),
        (dated("%Y-%m-%d"), "2024-02-28"),
        (dated("%Y%m%d"), "2024-02-28T00:00"),
        (dated("%Y-%m-%d %H:%M", 18), "2024-02-28T18:00:00Z"),
        (dated("%Y-%m-%dT%H:%M:%S.25+05:30", 6), "2024-02-28T00:30:00.25"),
    ],
    ids=lambda value: value[-12:],
)
def test_times_are_numbers_or_dates_in_days(yoke, text, first_day):
    yoke.write("d.csv", text)
    assert yoke.json(f"{IN_TIME} -o m.json")["loglik"] == pytest.approx(loglik(SPACE_TIME))
    yoke.run(f"{PREDICT} --grid 3x2 --at-time {first_day} -o p.csv")
    nodes = read_numbers(yoke.folder / "p.csv")
    mean, _ = krige(np.column_stack([nodes["x"], nodes["y"], np.zeros(6)]), SPACE_TIME)
    np.testing.assert_allclose(nodes["prediction"], mean, atol=1e-8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (dated("%d/%m/%Y"), "d.csv:2: '28/02/2024' in the column 't' is no ISO date; other forms"),
        (dated("%d.%m.%y"), "ambiguous"),
        (dated("%Y-%m-%d") + "1,1,1,2023-02-29\n", "d.csv:62: '2023-02-29'"),
        (dated("%Y-%m-%d") + "1,1,1,45000\n", "either all numbers or all dates"),
        (dated("%Y-%m-%d %I:%M %p"), "no ISO date"),
        (table(DAYS, places=STATIONS) + "1,1,1,-9999\n", "'t' is -9999"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_time_that_could_be_misread_is_refused(yoke, text, message):
    yoke.write("d.csv", text)
    assert message in yoke.refusal(IN_TIME)


def test_a_time_or_a_variable_that_is_not_used_gets_a_warning(yoke):
    yoke.write("d.csv", dated("%Y-%m-%d"))
    assert "name that column with --time" in yoke.run(FIT).stderr
    assert "--time" not in yoke.run(IN_TIME).stderr

    yoke.write("d.csv", table(VALUES[::-1], header="x,y,z,w"))
    yoke.write("at.csv", "x,y,w\n0.5,0.5,1\n")
    yoke.run("geo fit d.csv --value z,w --covariance exponential -o m.json")
    assert "'w' here do not enter the prediction" in yoke.run(f"{PREDICT} --at at.csv").stderr
    assert "do not enter" not in yoke.run(f"{PREDICT} --at d.csv").stderr


def test_one_value_at_one_place_is_a_repeat_only_at_one_time(yoke):
    steady = np.repeat(VALUES[:20], 3)
    text = table(DAYS, places=STATIONS, values=steady)
    yoke.write("d.csv", text)
    assert yoke.json(IN_TIME)["loglik"] == pytest.approx(loglik(SPACE_TIME, steady))
    yoke.write("d.csv", text + text.splitlines()[5])
    assert "line 62 repeats line 6" in yoke.refusal(IN_TIME)


def test_places_need_a_time_of_the_datas_kind(yoke):
    yoke.write("d.csv", dated("%Y-%m-%d"))
    yoke.run(f"{IN_TIME} -o m.json")
    yoke.write("at.csv", "t,x,y\n2024-03-01,NA,NA\nNA,0.5,0.5\n2024-03-01,0.5,0.5\n")
    rows = yoke.rows(f"{PREDICT} --at at.csv")
    assert [row[3] for row in rows[1:3]] == ["NA", "NA"]
    expected = krige([[0.5, 0.5, 0.3]], SPACE_TIME)[0][0]
    assert float(rows[3][3]) == pytest.approx(expected)
    assert "leave out --at-time" in yoke.refusal(f"{PREDICT} --at at.csv --at-time 2024-03-01")

    yoke.write("at.csv", "x,y\n0.5,0.5\n")
    assert "no column 't'" in yoke.refusal(f"{PREDICT} --at at.csv")
    rows = yoke.rows(f"{PREDICT} --at at.csv --at-time 2024-03-01")
    assert float(rows[1][2]) == pytest.approx(expected)
    for flag in ["", "--at-time 2", "--at-time 01/03/2024"]:
        assert "--at-time" in yoke.refusal(f"{PREDICT} --grid 2x2 {flag}")
    yoke.write("at.csv", "x,y,t\n0.5,0.5,2\n")
    assert "dates, but the places' are numbers" in yoke.refusal(f"{PREDICT} --at at.csv")
    yoke.write("d.csv", table(DAYS, places=STATIONS))
    assert "the model's were dates" in yoke.refusal(f"{PREDICT} --at at.csv")


def test_coordinates_in_different_units_need_a_word_on_them(yoke):
    yoke.write("d.csv", table(1000 * DAYS, header="x,y,z,h", places=STATIONS))
    fit = f"geo fit d.csv --coords x,y,h --value z {HELD}"
    assert "different units" in yoke.refusal(fit)
    apart = np.column_stack([STATIONS, 1000 * DAYS])
    assert yoke.json(f"{fit} --anisotropy none")["loglik"] == pytest.approx(loglik(apart))
    result = yoke.json(f"{fit} --anisotropy axes --range 0.3,0.3,2000")
    assert result["loglik"] == pytest.approx(loglik(SPACE_TIME))


def renamed(*names):
    return np.array(names)[np.arange(60) % 3]


@pytest.mark.parametrize(
    ("cells", "flags", "terms"),
    [
        (ROCKS, "--covariates rock", ["red marl", "shale"]),
        (renamed(9999, 2, 10), "--factors rock", ["10", "9999"]),
        (renamed("b", 1, "B"), "--covariates rock --factors ROCK", ["B", "b"]),
        (renamed("some", "None", "much"), "--factors rock", ["much", "some"]),
        (renamed("zone3", "zone1", "zone2"), "--covariates rock", ["zone2", "zone3"]),
    ],
)
def test_a_factor_has_a_term_for_each_level_but_the_first(yoke, cells, flags, terms):
    yoke.write("d.csv", table(cells, header="x,y,z,rock"))
    result = yoke.json(f"{FIT} {flags} -o m.json")
    assert result["loglik"] == pytest.approx(loglik(terms=BY_ROCK))
    assert [item["term"] for item in result["coefficients"][1:]] == [f"rock={n}" for n in terms]
    assert not yoke.run("geo validate d.csv --model m.json").stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rocks_with(4, "7"), "d.csv:2: 'shale' in the column 'rock' is not a number"),
        (rocks_with(4, "Chalk"), "d.csv:6: 'Chalk' in the column 'rock' differs from 'chalk'"),
        (rocks_with(4, "red  marl"), "only in case or spaces"),
        (rocks_with(4, "None"), "d.csv:6: 'None' in the column 'rock' may be a level"),
        (rocks_with(4, "#REF!"), "--na '#REF!'"),
        (table(renamed("12 m", "7.5 m", "3 m"), header="x,y,z,rock"), "not a plain number"),
        (table(renamed(*[f"2024-01-0{i}" for i in "123"]), header="x,y,z,rock"), "with --time"),
    ],
    ids=lambda value: value[-16:],
)
def test_a_doubtful_factor_is_refused_unless_it_is_named(yoke, text, message):
    yoke.write("d.csv", text)
    refusal = yoke.refusal(f"{FIT} --covariates rock")
    assert message in refusal
    assert "--factors rock" in refusal
    assert yoke.json(f"{FIT} --factors rock")["points"] == 60


@pytest.mark.parametrize(
    ("cells", "spelled"),
    [(ROCKS, " shale"), (renamed(3, 1, 2), "3.0"), (renamed("03", "01", "A"), "03")],
)
def test_a_level_that_is_new_or_missing_gets_no_number_and_moves_no_row(yoke, cells, spelled):
    yoke.write("d.csv", table(cells, header="x,y,z,rock"))
    yoke.run(f"{FIT} --factors rock -o m.json")
    own = yoke.rows(f"{PREDICT} --at d.csv")[1][4]
    place = "{},{}".format(*PLACES[0])
    yoke.write("at.csv", f"rock,x,y\ngneiss,,\n,{place}\ngranite,{place}\n{spelled},{place}\n")
    done = yoke.run(f"{PREDICT} --at at.csv -o p.csv")
    results = [row[3] for row in yoke.read_table("p.csv")[1:]]
    assert results[:3] == ["NA"] * 3
    assert float(results[3]) == pytest.approx(float(own))
    assert "'granite'" in done.stderr


def test_error_variances_add_to_the_nugget(either):
    errors = np.linspace(0, 0.5, 60).round(3)
    either.write("d.csv", table(errors, header="x,y,z,e") + "0.5,0.5,1,NA\n")
    result = either.json(f"{FIT} --error-variance e -o m.json")
    assert (result["loglik"], result["rows_left_out"]) == (pytest.approx(loglik(errors=errors)), 1)
    either.write("at.csv", "x,y\n0.5,0.5\n")
    assert either.json(f"{PREDICT} --at at.csv --device cpu")["predicted"] == 1


SECOND = np.cos(4 * PLACES[:, 0]).round(3)
UNRELATED = (
    "geo fit d.csv --coords x,y --value z,w --variance 1.5,1.5 --range 0.3 --smoothness 1.5 "
    "--nugget 0.1,0.1 --correlation 0 --nugget-correlation 0 -o m.json"
)


def test_each_variable_has_its_own_gaps(yoke):
    first, second = VALUES.copy(), SECOND.copy()
    first[:10], second[5:30] = np.nan, np.nan
    yoke.write("d.csv", table(second, header="x,y,z,w", values=first))
    result = yoke.json(UNRELATED)
    assert (result["points"], result["rows_left_out"]) == (55, 5)
    parts = [(PLACES[~np.isnan(one)], one[~np.isnan(one)]) for one in (first, second)]
    assert result["loglik"] == pytest.approx(sum(loglik(*part) for part in parts))

    for name, flag, values, part in zip(
        "zw", ["", "--variable w"], [first, second], parts, strict=True
    ):
        yoke.run(f"{PREDICT} {flag} -o p.csv")
        filled = read_numbers(yoke.folder / "p.csv")
        np.testing.assert_allclose(
            filled[name], np.where(np.isnan(values), krige(PLACES, *part)[0], values)
        )
        assert (np.isnan(filled["variance"]) != np.isnan(values)).all()
    assert "the data have z, w" in yoke.refusal(f"{PREDICT} --variable v")
    assert "--variable" in yoke.refusal(f"{PREDICT} --value w")


def test_a_marker_takes_only_its_own_variable_from_a_row(yoke):
    yoke.write("d.csv", table([-9999, *SECOND[1:]], header="x,y,z,w"))
    assert "'w' is -9999" in yoke.refusal(UNRELATED)
    result = yoke.json(f"{UNRELATED} --extremes drop")
    assert result["loglik"] == pytest.approx(loglik() + loglik(PLACES[1:], SECOND[1:]))
    yoke.write("at.csv", "x,y,w\n0.5,0.5,1\n")
    done = yoke.run(f"{PREDICT} --at at.csv --variable w --json")
    assert not done.stderr
    error = 1 - krige([[0.5, 0.5]], PLACES[1:], SECOND[1:])[0][0]
    assert json.loads(done.stdout)["mae"] == pytest.approx(abs(error))


def test_a_name_with_a_comma_is_one_variable(yoke):
    yoke.write("d.csv", CLEAN.replace("z", '"z,mg"'))
    assert yoke.json(f"{FIT} --value z,mg -o m.json")["loglik"] == pytest.approx(loglik())
    assert yoke.json(f"{PREDICT} --value z,mg --grid 2x2")["predicted"] == 4


def test_a_list_holds_some_parameters_and_leaves_others_free(yoke):
    yoke.write("d.csv", CLEAN)
    fit = "geo fit d.csv --covariance exponential+gaussian --nugget 0.05"
    result = yoke.json(f"{fit} --variance 0.1,free --range free,0.5")
    assert (result["variance"], result["range_2"]) == (0.1, 0.5)
    assert sorted(result["held"]) == ["nugget", "range_2", "variance"]
    assert "no 'range_3'" in yoke.refusal(f"{fit} --range 1,2,3")
    assert "--ratio: it must be more than 0" in yoke.refusal(f"{fit} --ratio 0")


def test_a_long_table_keeps_its_lines_and_its_quotes(yoke):
    """Threads read it in chunks, which here start within quotes and below headers."""
    note = '"' + "so, it goes on\n" * 2500 + '"'
    text = "".join(as_text("x y z note", [[*row, note]]) for row in ROWS)
    yoke.write("d.csv", text)
    assert yoke.json(f"{FIT} --threads 3")["loglik"] == pytest.approx(loglik())
    yoke.write("d.csv", text + "1,2,3,4,5\n")
    line = text.count("\n") + 1
    assert f"d.csv:{line}: this row has 5 fields" in yoke.refusal(f"{FIT} --threads 3")
    yoke.write("d.csv", text + "{},{},{},\n".format(*ROWS[40]))
    assert f"line {line} repeats line {40 * 2502 + 2}," in yoke.refusal(f"{FIT} --threads 3")
