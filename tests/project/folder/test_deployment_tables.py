"""Each card keeps its own site and clock, whatever is scanned after it."""

import os
import shutil
from pathlib import Path

import pytest
from fieldwork import (
    MARSH_AND_WOOD,
    NORTH,
    SOUTH,
    card,
    column,
    give_equal_times,
    notes,
    record,
    recordings,
    scan_at_e,
)
from synth import moth_comment, scene, wav_with

import wingbeat
from wingbeat.project.folder.deployment_tables import read_copy
from wingbeat.project.folder.records import TableCopy

pytestmark = pytest.mark.usefixtures("here")


def sites_by_key():
    return {row["key"]: row["site"] for row in recordings()}


def sites():
    return sorted(column(recordings(), "site"))


@pytest.fixture
def data_cards(rng):
    cards = {"Marsh": card("one", rng, inside="Data"), "Wood": card("two", rng, inside="Data")}
    give_equal_times(*cards.values())
    return cards


@pytest.mark.parametrize("at_one_letter", [True, False])
def test_each_card_keeps_the_site_that_its_own_table_gives(data_cards, model, at_one_letter):
    expected = {}
    for site, folder in [*data_cards.items()] * 2:
        (folder / "deployments.csv").write_text(f"site,folder\n{site},Data\n")
        if at_one_letter:
            scan_at_e(folder, model)
        else:
            wingbeat.scan_to_folder(folder, "run", model)
        expected = dict.fromkeys(sites_by_key(), site) | expected
        assert sites_by_key() == expected
    assert sites() == ["Marsh", "Marsh", "Wood", "Wood"]


def test_cards_with_their_own_tables_keep_their_sites_in_an_archive(data_cards, model):
    for site, folder in data_cards.items():
        (folder / "deployments.csv").write_text(f"site,folder\n{site},Data\n")
        scan_at_e(folder, model)
        shutil.copytree(folder, Path("archive", folder.name))
    before = sites_by_key()
    wingbeat.scan_to_folder("archive", "run", model)
    assert sites_by_key() == before


def test_a_card_without_a_table_does_not_take_the_last_cards_site(data_cards, model):
    Path("one/deployments.csv").write_text("site,folder\nMarsh,Data\n")
    scan_at_e("one", model)
    scan_at_e("two", model)
    assert sites() == ["Data", "Data", "Marsh", "Marsh"]


@pytest.mark.parametrize("table", ["{site}.csv", "this card.csv"])
@pytest.mark.parametrize("at_one_letter", [True, False])
def test_a_table_named_for_each_card_speaks_only_for_it(data_cards, model, table, at_one_letter):
    expected = {}
    for site, folder in data_cards.items():
        path = Path(table.format(site=site))
        path.write_text(f"site,folder\n{site},Data\n")
        if at_one_letter:
            scan_at_e(folder, model, deployments=path)
        else:
            wingbeat.scan_to_folder(folder, "run", model, deployments=path)
        expected = dict.fromkeys(sites_by_key(), site) | expected
    assert sites_by_key() == expected


def test_a_mended_table_reaches_a_card_that_is_unplugged(model, rng):
    table = Path("sites.csv")
    table.write_text(f"site,device,tz\nMrash,{NORTH},UTC\nWood,{SOUTH},UTC\n")
    scan_at_e(card("one", rng, device=NORTH), model, deployments=table)
    scan_at_e(card("two", rng, device=SOUTH), model, deployments=table)
    table.write_text(f"site,device,tz\nMarsh,{NORTH},Europe/Paris\nWood,{SOUTH},UTC\n")
    assert scan_at_e("two", model, deployments=table).scanned == 0
    assert {(row["site"], row["start_local"][11:]) for row in recordings()} == {
        ("Marsh", "07:30:00+02:00"),
        ("Wood", "05:30:00+00:00"),
    }


def test_a_table_of_one_row_can_be_mended_while_its_card_is_unplugged(model, rng):
    table = Path("sites.csv")
    table.write_text("site,folder\nMrash,north\n")
    scan_at_e(card("one", rng, inside="north"), model, deployments=table)
    table.write_text("site,folder\nMarsh,north\nWood,south\n")
    scan_at_e(card("two", rng, inside="south"), model, deployments=table)
    assert sites() == ["Marsh", "Marsh", "Wood", "Wood"]


@pytest.mark.parametrize("table", ["{site}/deployments.csv", "{site}.csv"])
def test_a_recorder_that_is_carried_to_another_site_moves_no_earlier_card(model, rng, table):
    for site, day in (("Marsh", "20240501"), ("Wood", "20240601")):
        header = moth_comment("05:30:00", f"01/{day[4:6]}/2024", device=NORTH)
        wav_with(Path(site, f"{day}_053000.WAV"), scene(rng, 3), before=header)
        path = Path(table.format(site=site))
        path.write_text(f"site,device\n{site},{NORTH}\n")
        scan_at_e(site, model, deployments=None if path.parent.name else path)
    assert column(recordings(), "site") == ["Marsh", "Wood"]


def test_a_table_that_is_written_late_reaches_the_cards_of_before(model, rng):
    scan_at_e(card("one", rng, device=NORTH), model)
    Path("sites.csv").write_text(f"site,device\nMarsh,{NORTH}\nWood,{SOUTH}\n")
    scan_at_e(card("two", rng, device=SOUTH), model, deployments="sites.csv")
    assert sites() == ["Marsh", "Marsh", "Wood", "Wood"]


def test_a_mended_table_reaches_a_folder_that_is_gone(cards, model):
    table = cards / "deployments.csv"
    table.write_text(MARSH_AND_WOOD.replace("Wood", "Wodo"))
    wingbeat.scan_to_folder(cards, "run", model)
    shutil.rmtree(cards / "south")
    table.write_text(MARSH_AND_WOOD)
    assert wingbeat.scan_to_folder(cards, "run", model).scanned == 0
    assert sites() == ["Marsh"] * 3 + ["Wood"] * 3


def test_a_named_table_still_holds_when_the_option_is_left_out(cards, model, rng):
    Path("sites.csv").write_text(MARSH_AND_WOOD)
    wingbeat.scan_to_folder(cards, "run", model, deployments="sites.csv")
    Path("sites.csv").unlink()
    record(cards / "north/new.wav", rng)
    wingbeat.scan_to_folder(cards, "run", model)
    assert sites() == ["Marsh"] * 4 + ["Wood"] * 3


def test_a_broken_table_is_refused_and_changes_nothing(cards, model):
    table = cards / "deployments.csv"
    table.write_text(MARSH_AND_WOOD)
    wingbeat.scan_to_folder(cards, "run", model)
    before = recordings()
    table.write_text(MARSH_AND_WOOD.replace("Europe/Paris", "EST"))
    with pytest.raises(wingbeat.WingbeatError, match=r"cards.deployments.csv, line 2"):
        wingbeat.scan_to_folder(cards, "run", model)
    assert recordings() == before


def test_a_subfolder_that_is_scanned_later_is_under_its_cards_table(cards, model, rng):
    (cards / "deployments.csv").write_text(MARSH_AND_WOOD)
    wingbeat.scan_to_folder(cards, "run", model)
    record(cards / "north/june/20240601_050000.wav", rng)
    assert wingbeat.scan_to_folder(cards / "north/june", "run", model).scanned == 1
    assert sites() == ["Marsh"] * 4 + ["Wood"] * 3
    assert not any(column(recordings(), "is_offline"))


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_table_may_name_a_linked_site_by_its_link(cards, model, tmp_path):
    (cards / "north").rename("0001")
    (cards / "north").symlink_to(tmp_path / "0001")
    (cards / "deployments.csv").write_text(MARSH_AND_WOOD)
    wingbeat.scan_to_folder(cards, "run", model)
    assert sites() == ["Marsh"] * 3 + ["Wood"] * 3


def test_one_stray_date_moves_no_other_time_and_is_pointed_out(cli, model_file, rng):
    for day in (1, 2, 3):
        record(f"in/marsh/2024060{day}_050000.wav", rng)
    Path("in/deployments.csv").write_text("site,folder,tz\nMarsh,marsh,Europe/Paris\n")
    june = [f"2024-06-0{day}T05:00:00+02:00" for day in (1, 2, 3)]
    wingbeat.scan_to_folder("in", "run", model_file)
    assert column(recordings(), "start_local") == june
    record("in/marsh/20180101_050000.wav", rng)
    said = cli("detect", "in", "--model", model_file, "--output", "run").stderr
    assert column(recordings(), "start_local") == ["2018-01-01T05:00:00+01:00", *june]
    assert "20180101_050000.wav is dated over a year from the rest" in said
    assert sum("clock may be wrong" in note for note in notes()) == 1


def test_a_recorder_keeps_its_first_offset_when_the_clocks_change(model, rng):
    for day in ("0329", "0402"):
        record(f"in/marsh/2024{day}_050000.wav", rng)
    Path("in/deployments.csv").write_text("site,folder,tz\nMarsh,marsh,Europe/Paris\n")
    wingbeat.scan_to_folder("in", "run", model)
    assert column(recordings(), "start_utc") == ["2024-03-29T04:00:00Z", "2024-04-02T04:00:00Z"]


def test_a_run_remembers_what_the_columns_of_its_table_mean(rng, model):
    folder = card("one", rng, inside="Data")
    (folder / "deployments.csv").write_text("Stelle,folder,Serviced\nMarsh,Data,2024-05-01\n")
    wingbeat.scan_to_folder(folder, "run", model, columns="site=Stelle,ignore=Serviced")
    assert set(sites()) == {"Marsh"}
    (folder / "deployments.csv").write_text("Stelle,folder,Serviced\nFen,Data,2024-05-01\n")
    wingbeat.scan_to_folder(folder, "run", model)
    assert set(sites()) == {"Fen"}


def test_a_table_stored_before_columns_were_checked_opens_as_it_did(tmp_path):
    (tmp_path / "copy.csv").write_text(
        "site,zone,easting,Unit ID,Visited,lat,lon\nMarsh,2,470000,7,2024-05-01,-33 N,5\n"
    )
    (row,) = read_copy(TableCopy("deployments.csv", "copy.csv", is_named=False), tmp_path)
    assert (row.site, row.folder, str(row.zone)) == ("Marsh", ("marsh",), "UTC+02:00")
