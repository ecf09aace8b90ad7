"""Lists of species, with and without columns."""

import pytest
from openpyxl import Workbook

from wingbeat.core.errors import LabelError
from wingbeat.formats.column_choices import using_columns
from wingbeat.formats.species_list import read_species_list
from wingbeat.inference.species import choose_species

PAIR = ("Parus major", "Great Tit")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ('# spring\nGreat Tit;;\n\n"Parus major"\n', ["Great Tit", "Parus major"]),
        ("Species\nGreat Tit\n", ["Great Tit"]),
        ("code,common_name,scientific_name\nGRTI,Great Tit,Parus major\n", [PAIR]),
        ("My birds\n\nLatin name;English name\nParus major;Great Tit\n;Dog\n", [PAIR, "Dog"]),
        ("Genus\tSpecies\tCount\nParus\tmajor\t3\n", ["Parus major"]),
    ],
)
def test_names_are_read_from_lines_and_from_columns(tmp_path, text, names):
    (tmp_path / "list.csv").write_text(text)
    assert read_species_list(tmp_path / "list.csv").names == names


@pytest.mark.parametrize(
    ("rows", "names"),
    [
        ([["Great Tit"], ["Dog"]], ["Great Tit", "Dog"]),
        ([["Scientific name", "Name"], PAIR], [PAIR]),
    ],
)
def test_a_list_may_be_a_workbook(tmp_path, rows, names):
    book = Workbook()
    for row in rows:
        book.active.append(row)
    book.save(tmp_path / "list.xlsx")
    assert read_species_list(tmp_path / "list.xlsx").names == names


def test_the_user_may_say_which_column_holds_the_names(tmp_path):
    (tmp_path / "list.csv").write_text("nr,laji\n1,Parus major\n")
    with using_columns({"label": "laji"}):
        assert read_species_list(tmp_path / "list.csv").names == ["Parus major"]


def test_a_name_above_the_header_is_not_taken_for_a_title(model, tmp_path):
    (tmp_path / "list.txt").write_text("Two lists\nrise\nspecies\nfall\n")
    assert choose_species(model, tmp_path / "list.txt").listed == ["fall", "rise"]


def test_an_empty_list_is_refused(tmp_path):
    (tmp_path / "list.txt").write_text("Species\n# none yet\n")
    with pytest.raises(LabelError, match="names no species"):
        read_species_list(tmp_path / "list.txt")
