import sys

import pandas
import polars
import pytest
from jupyter_client.manager import KernelManager
from lxml import html

import sempar
from sempar import Candidate, CandidateList
from sempar.execution import Result

LISTS = [{"utterance": f"say {n}", "reference": str(n), "candidates": ["0", str(n)]} for n in range(1, 41)]


def cells(result):
    page = html.fromstring(result._repr_html_())
    return [[cell.text_content() for cell in row] for row in page.iter("tr")]


@pytest.mark.parametrize("frame", [pandas.DataFrame, polars.DataFrame])
def test_frames_go_in_and_rows_come_out(frame):
    model = sempar.tune(frame(LISTS), language="json", settings={"tuning.penalties": [3], "tuning.folds": 2})
    ranked = model.rank("say 77", ["0", "77"])
    assert list(frame(ranked.to_dicts())["program"]) == ["77", "0"]
    assert list(frame(ranked.to_dicts())["rank"]) == [each.features["rank"] for each in ranked]
    figures = sempar.evaluate(frame(LISTS), model)
    assert list(frame(figures.to_dicts())["score"]) == [0, 100, 100, 100]
    assert cells(figures)[2] == ["reranked", "100.0", "100.0", "100.0"]
    assert all(len(repr(each)) < 160 for each in (model, ranked, ranked[0], figures))


def test_a_json_candidate_has_a_value():
    assert Candidate('{"on": [true, null]}').value == {"on": [True, None]}
    with pytest.raises(sempar.SemparError, match="only a JSON program"):
        Candidate("SELECT 1").value  # noqa: B018


def test_a_table_is_short_and_shows_markup_as_text():
    markup = "<b>&amp;</b>"
    listed = CandidateList(markup * 999, (Candidate(markup, features={markup: 0.5}),) * 500)
    assert cells(listed)[:2] == [["program", "score", "rerank_score", markup], [markup, "", "", "0.5"]]
    assert "<b>" not in listed._repr_html_() and "500 rows" in listed._repr_html_()
    assert len(cells(listed)) == 21 and len(repr(listed)) < 200


def test_an_answer_loses_no_column():
    result = Result(((1, 2, 3),), columns=("id", "id", "id_2"))
    assert result.to_dicts() == [{"id": 1, "id_3": 2, "id_2": 3}]
    assert Result(("ohio", "utah")).to_dicts() == [{"answer": "ohio"}, {"answer": "utah"}]


def test_a_datasets_rows_can_be_read_again():
    dataset = sempar.load_dataset([{"question": "how many", "sql": "SELECT 1"}] * 999)
    assert sempar.load_dataset(pandas.DataFrame(dataset.to_dicts())).train == dataset.train
    assert "999 train" in repr(dataset) and len(repr(dataset)) < 80


def test_a_real_kernel_draws_bars_and_tables(tmp_path):
    manager = KernelManager(transport="ipc", ip=str(tmp_path / "k"), connection_file=str(tmp_path / "k.json"))
    manager.kernel_spec.argv[0] = sys.executable
    manager.start_kernel()
    client, messages = manager.blocking_client(), []
    try:
        client.start_channels()
        client.wait_for_ready(120)
        code = f"import sempar; sempar.tune({LISTS}, language='json').held_out"
        reply = client.execute_interactive(code, output_hook=messages.append, timeout=300)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    assert reply["content"]["status"] == "ok"
    *_, bars, table = (each["content"]["data"]["text/html"] for each in messages if "data" in each["content"])
    assert all(bar.get("value") == bar.get("max") for bar in html.fromstring(bars).iter("progress"))
    assert "<progress" in bars and "<table" in table
