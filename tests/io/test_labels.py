"""A header is understood whole, or not at all."""

import pytest

import genetempo as gt
from genetempo.data.time_labels import interpret, parse_cells

READ = {
    "ko -2h,ko 0h,ko +2h": "ko@-2 ko@0 ko@2 h",
    "Week-0,Week-2,Week-6": "@0 @2 @6 wk",
    "minus30,0,30": "@-30 @0 @30 None",
    "45min,1h30,2h 15min": "@45 @90 @135 min",
    "day1_6h,day1_12h,day2_6h": "@30 @36 @54 h",
    "0p5h,1h,2h": "@0.5 @1 @2 h",
    "0m,15m,30m": "@0 @15 @30 min",
    "wt.0.1,wt.0.2,wt.15.1,wt.15.2": "wt@0#1 wt@0#2 wt@15#1 wt@15#2 None",
    "0A,0B,0C,0D,15A,15B,15C,15D": "@0#A @0#B @0#C @0#D @15#A @15#B @15#C @15#D None",
    "cdc15.0,cdc15.10,cdc15.120": "cdc15@0 cdc15@10 cdc15@120 None",
    "p53+/+ 0h,p53-/- 0h,p53+/+ 2h,p53-/- 2h": "p53+/+@0 p53-/-@0 p53+/+@2 p53-/-@2 h",
    "S1_wt_0,S2_wt_15,S3_ko_0,S4_ko_15": "wt@0 wt@15 ko@0 ko@15 None",
    "3D7_0,3D7_3,D6_0,D6_3": "3D7@0 3D7@3 D6@0 D6@3 None",
    "/d/wt_0h/Aligned.out.bam,/d/wt_2h/Aligned.out.bam": "wt@0 wt@2 h",
    "wt 2021-01-25,wt 2021-02-01": "wt@0 wt@7 d",
    "ZT0,ZT6,CT0,CT6": "ZT@0 ZT@6 CT@0 CT@6 h",
    "wt_0_H,wt_0_C,wt_10_H,wt_10_C": "wt_H@0 wt_C@0 wt_H@10 wt_C@10 None",
}
REFUSED = {
    "25_0,25_10,37_0,37_10": "two readings",
    "D1_0h,D1_6h,D2_0h,D2_6h": "a day or a donor",
    "0-2h,2-4h,4-6h": "ranges of time",
    "wt_0h,wt_2h,wt_4h,ko_ctrl,ko_2h,ko_4h": "could be time 0",
    "WTctrl,WT2h,WT4h,WT8h": "could be time 0",
    "ctrl,1h,2h,4h": "could be time 0",
    "Untreated_1,Untreated_2,1h_1,1h_2,2h_1,2h_2": "could be time 0",
    "ctrl_0h,drug_2h,drug_4h": "'ctrl_0h' is not a time of any course",
    "3m,6m,12m": "minutes or months",
    "Day-7,Day-3,Day-1": "a minus or a separator",
    "10,10.1,20": "a time, or a replicate",
    "22:00,02:00,06:00": "pass midnight",
    "X.30,X0,X30": "R's spelling",
}


@pytest.mark.parametrize("header", READ)
def test_a_header_is_read(header):
    design = interpret(header.split(","), None)
    found = [
        f"{s.experiment}@{s.time:g}#{s.replicate}".rstrip("#") for s in design.samples.values()
    ]
    assert " ".join([*found, str(design.unit)]) == READ[header]


@pytest.mark.parametrize("header", REFUSED)
def test_a_header_with_two_readings_is_refused(header):
    with pytest.raises(ValueError, match=REFUSED[header]):
        interpret(header.split(","), None)


def test_dates_need_a_certain_order():
    assert parse_cells(["25/01/2021", "01/02/2021"], None) == ([0, 7], "d")
    with pytest.raises(ValueError, match="the day or the month first"):
        parse_cells(["01/02/2021", "03/02/2021"], None)


def test_a_condition_named_like_a_unit_stays_a_condition(tmp_path):
    labels = [f"{name}_{time}h_{n}" for name in "HDT" for time in (0, 2, 4) for n in (1, 2)]
    (tmp_path / "x.csv").write_text("gene," + ",".join(labels) + "\ng" + ",1.5" * 18)
    assert list(gt.read_experiments(tmp_path / "x.csv")) == [*"HDT"]


@pytest.mark.parametrize("labels", ["6am,9am,12pm,3pm,6pm", "E10.5,E12.5,E14.5,E18.5,P0,P3,P14"])
def test_labels_on_two_clocks_are_refused(tmp_path, labels):
    (tmp_path / "x.csv").write_text(f"gene,{labels}\ng" + ",1.5" * len(labels.split(",")))
    with pytest.raises(ValueError, match="two clocks"):
        gt.read_experiments(tmp_path / "x.csv")


def test_r_beside_s_names_a_line_and_no_replicate():
    design = interpret([f"{line}_{t}h" for line in ("R1", "R2", "S1", "S2") for t in (0, 2)], None)
    assert {sample.experiment for sample in design.samples.values()} == {"R1", "R2", "S1", "S2"}


@pytest.mark.parametrize("mark", ["rep", "r"])
def test_such_lines_can_have_replicates(mark):
    labels = [f"{line}_{t}h_{mark}{n}" for line in ("R1", "S1") for t in (0, 2) for n in (1, 2)]
    samples = interpret(labels, None).samples.values()
    assert {(x.experiment, x.replicate) for x in samples} == {
        (a, b) for a in ("R1", "S1") for b in "12"
    }
