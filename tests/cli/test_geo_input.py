"""Tables as people save them, and those that must be refused."""

import gzip

import numpy as np
import pytest
from geo_support import CLEAN, HELD, PLACES, ROWS, VALUES, as_text, loglik

FIT = f"geo fit d.csv {HELD}"
NAMED = f"{FIT} --coords x,y --value z"
GERMAN = as_text("x y z", ROWS, ";").replace(".", ",")
NUMBERED = [[f'"{i + 1}"', *row] for i, row in enumerate(ROWS)]

DIRTY = {
    "excel": "\ufeffBoden, nass;;\r\n;;\r\n" + GERMAN.upper().replace("\n", "\r\n") + ";;\r\n",
    "utf-16": as_text("x y z", ROWS, "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "write.csv": as_text('"" "x" "y" "z"', NUMBERED),
    "write.table": as_text('"x" "y" "z"', NUMBERED, " "),
    "savetxt": "# " + as_text("x y z", ROWS, " "),
    "remarks": as_text("x y z note", [[*row, '"wet, ""deep""\n1,2,3"'] for row in ROWS]),
}


@pytest.mark.parametrize("kind", DIRTY)
def test_a_dirty_table_gives_the_result_of_the_clean_one(yoke, kind):
    yoke.write("d.csv", DIRTY[kind])
    result = yoke.json(NAMED)
    assert (result["points"], result["rows_left_out"]) == (len(ROWS), 0)
    assert result["loglik"] == pytest.approx(loglik(), abs=1e-9)


def test_standard_input_is_read(yoke):
    assert f"{loglik():.6f}" in yoke.run(f"geo fit - {HELD}", input=CLEAN).stdout


def test_rows_that_lack_a_number_are_left_out_and_counted(yoke):
    yoke.write("d.csv", CLEAN + "0.5,0.5,NA\n0.1,,2\n0.2,0.3,\n.4,.4,-9999.0\n.5,.6,nd\n.6,.7,*\n")
    flags = f"{NAMED} --na -9999 --na ND,*"
    assert yoke.run(flags).stderr == (
        "yoke: warning: d.csv: left out 6 rows of 66 for a missing number ('y' in 1, 'z' in 5); "
        "the first is on line 62\n"
    )
    result = yoke.json(flags)
    assert result["rows_left_out"] == 6
    assert result["loglik"] == pytest.approx(loglik(), abs=1e-9)


@pytest.mark.parametrize(
    ("header", "flags"),
    [("X Y Z", ""), ("Easting Northing zinc", ""), ("lon lat t", "--distance euclidean")],
)
def test_columns_need_no_naming_where_there_is_no_doubt(yoke, header, flags):
    yoke.write("d.csv", as_text(header, ROWS))
    assert yoke.json(f"{FIT} {flags}")["loglik"] == pytest.approx(loglik(), abs=1e-9)


def test_large_coordinates_keep_their_digits(either):
    shifted = PLACES + np.array([5_400_000.25, 600_000.5])
    either.write("d.csv", as_text("x y z", np.column_stack([shifted, VALUES]).tolist()))
    assert either.json(FIT)["loglik"] == pytest.approx(loglik(shifted), abs=1e-8)


@pytest.mark.parametrize(
    ("table", "flags", "message"),
    [
        (CLEAN, "--value zinc", "d.csv: there is no column 'zinc'; the header has 'x', 'y', 'z'"),
        (CLEAN, "--coords x,y --value X", "the column 'X' is named twice"),
        (CLEAN, "--coords x,,y", "--coords: 'x,,y' has an empty name"),
        ("a,b,c\n1,2,3\n", "", "with --coords; the header has 'a', 'b', 'c'"),
        ("x,y,z,t\n1,2,3,4\n", "", "with --value; the header has"),
        ("x,y,z,t\n1,2,3,4\n", "--value t", "with --coords"),
        ("a,b,c,d,e\n1,2,3,4,5\n", "--coords a,b,c,d", "one, two or three"),
        ("Long,LAT_deg,t\n1,2,3\n", "", "give --distance great-circle"),
        ("lon,lat,t\n1,2,3\n", "--coords lat,lon --distance great-circle", "them as lon,lat"),
        (CLEAN, "--coords x --value z --distance great-circle", "takes two coordinates"),
        (CLEAN + "3,91,1\n", "--distance great-circle", "latitude 91"),
        ("x,y,z\n", "", "d.csv: there are no rows below the header"),
        ("x,y,z\n1,2,NA\n3,4,\n", "", "every row lacks a number: 'z' in 2"),
        (
            CLEAN + "1,2,<0.5\n",
            "",
            "d.csv:62: '<0.5' in the column 'z' is not a number; if it is b",
        ),
        (CLEAN + "1,2,Inf\n", "", "d.csv:62: the 'z' value 'Inf' is not a finite number"),
        (CLEAN + "1,2,3,5\n", "", "d.csv:62: this row has 4 fields"),
        (CLEAN + "1,2\n", "", "d.csv:62: this row ends before the column 'z'"),
        (GERMAN + "1;2;1.234,5\n", "", "without grouping thousands"),
        (GERMAN + "1;2;0.5\n", "", "d.csv:62: the column 'z' has a decimal point"),
    ],
    ids=lambda value: value[-24:],
)
def test_what_could_be_misread_is_refused(yoke, table, flags, message):
    yoke.write("d.csv", table)
    assert message in yoke.refusal(f"{FIT} {flags}")


def test_a_repeated_place_without_a_nugget_is_named_by_its_lines(either):
    either.write("d.csv", CLEAN + "0,0,NA\n" + "{},{},7\n".format(*ROWS[20]))
    message = either.refusal(f"{FIT} --nugget 0").splitlines()[-1]
    assert all(word in message for word in ["22", "63", "nugget"])
