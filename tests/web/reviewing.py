"""Using the review pages through any HTTP client, on a run folder or on a server."""

import re

from conftest import wait_until

JSON = {"Accept": "application/json"}


def offered(client, review, queue, label):
    return client.get(f"{review}queue/{queue}/items?label={label}").json()["items"]


def post(client, address, **fields):
    return client.post(address, data=fields, headers=JSON)


def judge(client, review, item, answer, **fields):
    response = post(client, f"{review}judge", item=item["item"], answer=answer, **fields)
    assert response.status_code == 200
    return response.json()


def counts(client, review, name):
    """Give the first page's numbers for a class, without the zeros."""
    row = client.get(review).text.split(f"<strong>{name}</strong>")[1].split("</tr>")[0]
    cells = re.findall(r'(\d+)<span class="on-phones"> (\w+)', row)
    return {word: int(number) for number, word in cells if int(number)}


def finished(client, review):
    """Wait for the running jobs, and give the first page."""

    def page_without_jobs():
        text = client.get(review).text
        return "<progress" not in text and text

    return wait_until(page_without_jobs, 240)


def change_model(client, review, step):
    assert post(client, f"{review}model/{step}").status_code in (200, 302)
    return finished(client, review)


def recording_pages(client, review):
    links = re.findall(r'href="(\w+/)"', client.get(f"{review}recordings/").text)
    return [f"{review}recordings/{link}" for link in links]


def draw(client, page, label, start_s, end_s):
    response = post(client, f"{page}draw", label=label, start_s=start_s, end_s=end_s)
    assert response.status_code == 200
