"""Small files of the kinds that people really save, each with its right reading."""

import json
from pathlib import Path

import numpy as np
import pytest

import genetempo as gt

FOLDER = Path(__file__).parent / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text())
FACTS = {
    "times": lambda course: course.times.tolist(),
    "steps": lambda course: np.diff(course.times).tolist(),
    "unit": lambda course: course.unit,
    "genes": lambda course: list(course.genes),
    "scale": lambda course: course.scale,
    "first_row": lambda course: course.values[0].tolist(),
}


def found_in(case):
    path, options = FOLDER / case["file"], case.get("options", {})
    if case["reader"] == "samples":
        table, labels = gt.read_samples(path)
        classes = None if labels is None else labels.tolist()
        return [{"samples": len(table), "genes": list(table.columns), "labels": classes}]
    courses = gt.read_experiments(path, case.get("sheet") and FOLDER / case["sheet"], **options)
    whole = {"experiments": len(courses), "names": list(courses)}
    return [whole | {key: get(course) for key, get in FACTS.items()} for course in courses.values()]


# Where a refusal is allowed, these are the cases that we refuse, and the way out that we give.
REFUSED = {
    "six.tsv + day_hour.csv": "give both as time_column=",
    "six.tsv + thousands.csv": "thousands separator",
    "six.tsv + stages.csv": "not on one clock",
    "months.tsv": "minutes or months",
}


@pytest.mark.parametrize("name", CASES)
def test_a_case_reads_right_or_is_refused(name):
    case = CASES[name]
    if name in REFUSED:
        assert case["refusal"] != "fault"
        with pytest.raises(ValueError, match=REFUSED[name]):
            found_in(case)
    else:
        for found in found_in(case):
            assert {key: found[key] for key in case["right"]} == case["right"]


def test_the_advice_leads_to_the_right_reading():
    course = gt.read(
        FOLDER / "six.tsv", samples=FOLDER / "day_hour.csv", time_column=["day", "hour"]
    )
    assert (np.diff(course.times).tolist(), course.unit) == ([8] * 5, "h")
    assert gt.read(FOLDER / "months.tsv", unit="month").times[1:].tolist() == [1, 3, 6]
