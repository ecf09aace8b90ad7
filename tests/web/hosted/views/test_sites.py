"""A change to a site, or to the project's zone, reaches the recordings that were made there."""

from ..helpers import send


def test_the_projects_zone_holds_until_a_site_has_its_own(device, project, owner, work):
    recording = send(device, "20250601_053000.wav")
    work()

    def start_after(page, **form):
        assert owner.post(f"/projects/{project.pk}/{page}/", form).status_code == 302
        work()
        recording.refresh_from_db()
        return recording.start.isoformat()

    site_page = f"sites/{device.site_id}"
    assert start_after("settings", name="Marsh", time_zone="UTC+1") == "2025-06-01T05:30:00+01:00"
    assert start_after(site_page, name="Pond", time_zone="UTC+9") == "2025-06-01T05:30:00+09:00"
    assert start_after("settings", name="Marsh", time_zone="UTC+2") == "2025-06-01T05:30:00+09:00"


def test_only_an_unused_site_can_be_deleted(device, project, owner):
    owner.post(f"/projects/{project.pk}/sites/new/", {"name": "Wood"})
    assert project.sites.count() == 2
    for site in project.sites.all():
        owner.post(f"/projects/{project.pk}/sites/{site.pk}/delete")
    assert project.sites.get() == device.site
