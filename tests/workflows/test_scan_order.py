from wingbeat.audio.listing import InputFile
from wingbeat.workflows.scan_order import spread


def test_the_first_files_already_cover_every_site_and_the_whole_season():
    files = [InputFile(f"{night:03}", "", site) for site in "abcd" for night in range(100)]
    first = [files[index] for index in spread(files)[:20]]
    for site in "abcd":
        assert len({int(file.name) // 34 for file in first if file.folder == site}) == 3
