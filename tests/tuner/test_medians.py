"""The table of medians."""

import json


def test_results_that_no_model_learns_from_give_an_empty_table(sparsetune, tmp_path):
    sparsetune("bench", "--op", "nrm2", "--lengths", 1000, "--samples", 1, "--device", "cpu")
    sparsetune("tune", "--save-medians", "table.json")
    assert json.loads((tmp_path / "table.json").read_text())["groups"] == []
    assert json.loads((tmp_path / "profile.json").read_text())["entries"][0]["op"] == "nrm2"
    assert "gave no model" in sparsetune("tune", "--medians", "table.json", code=2).stderr
