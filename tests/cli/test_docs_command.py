import pytest

from tests.support import files
from tests.support.cli import tenure


def test_a_folder_goes_in_around_its_bad_files_and_only_once(either_way, docs):
    (docs / "Report.PDF").write_bytes(files.pdf("Trams are slow."))
    (docs / "scan.pdf").write_bytes(files.pdf(None))

    first = tenure("docs", "add", docs, "--scope", "acme")
    (docs / "boats.md").write_text("The ferry leaves at dusk.")
    second = tenure("docs", "add", docs, "--scope", "acme")

    assert "3 added, 1 skipped" in first.out and "scan.pdf: It has no text" in first.err
    assert "1 replaced, 2 unchanged" in second.out
    (hit,) = tenure("docs", "search", "ferry", "--scope", "acme", "--json").json["items"]
    assert "dusk" in tenure("docs", "show", hit["label"], "--scope", "acme").out


def test_pin_remove_and_reindex(docs):
    tenure("docs", "add", docs, "--shared", "--pin")
    tenure("docs", "remove", "trains.md", "--shared")

    assert "1 document" in tenure("docs", "reindex").out
    (kept,) = tenure("docs", "list", "--shared", "--json").json["items"]
    assert (kept["name"], kept["pinned"]) == ("boats.md", True)


def test_a_written_report_holds_the_passages_that_it_cites(docs, tmp_path):
    tenure("research", "When does the ferry leave?", "--docs", docs, "--yes", "--out", "report.md")

    assert "```text\n" in (report := (tmp_path / "report.md").read_text())
    assert "north pier" in report.partition("```text")[2]


def test_imported_talk_is_recalled_however_the_file_was_saved(either_way, tmp_path):
    table = "Call notes\r\n\r\nDate;Author;Message\r\n25/03/2025 09:00;Finance;"
    table += "The café budget is 40\r\n"
    (tmp_path / "call.CSV").write_bytes(table.encode("utf-16"))

    for _ in range(2):
        tenure("history", "import", "call.CSV", "--scope", "acme")

    (item,) = tenure("recall", "cafe budget", "--scope", "acme", "--json").json["items"]
    assert (item["speaker"], item["date"]) == ("Finance", "2025-03-25")


@pytest.mark.parametrize(("order", "day"), [("day", "2025-04-03"), ("month", "2025-03-04")])
def test_talk_whose_date_could_be_two_days_is_imported_once_the_order_is_given(
    tmp_path, order, day
):
    (tmp_path / "call.csv").write_text("at,speaker,text\n03/04/2025 09:00,A,budget\n")
    assert "--day-first" in tenure("history", "import", "call.csv", status=2).err

    tenure("history", "import", "call.csv", f"--{order}-first")

    assert tenure("recall", "budget", "--json").json["items"][0]["date"] == day


def test_a_bad_row_of_talk_is_named_and_nothing_is_imported(tmp_path):
    (tmp_path / "call.csv").write_text("at,speaker,text\n2025-03-01,A,budget\nsoon,B,budget\n")

    assert "line 3" in tenure("history", "import", "call.csv", "--scope", "acme", status=2).err
    assert tenure("recall", "budget", "--scope", "acme", "--json").json["items"] == []


@pytest.mark.parametrize("title", ['"Project X" call notes', '"Notes of the call', 'A 5" disk'])
def test_a_title_above_the_header_is_passed_over_whatever_its_quotes(tmp_path, title):
    file = tmp_path / "call.csv"
    file.write_text(f"{title}\nat,speaker,text\n2025-03-01,A,budget\n")
    assert "Imported 1 message" in tenure("history", "import", file).out

    file.write_text(f'{file.read_text()}2025-03-02,B,"unclosed\n')
    assert "line 4" in tenure("history", "import", file, status=2).err


@pytest.mark.parametrize("day", ["0001-01-01", "01/01/0001", "1 January 0001", "31.12.0999"])
def test_a_placeholder_year_is_no_date_in_any_spelling(day):
    assert "is not a date" in tenure("recall", "budget", "--as-of", day, status=2).err
