"""Posting to an address that a project's owner chose, but not into the server's own network."""

import hashlib
import hmac
import ipaddress
import json
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import httpx
from django.conf import settings

from wingbeat.core.errors import WingbeatError

_TIMEOUT_S = 10
_GLOBAL_IPV6 = ipaddress.ip_network("2000::/3")


class NotDeliveredError(WingbeatError):
    pass


def is_allowed(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if isinstance(address, ipaddress.IPv6Address) and (
        address not in _GLOBAL_IPV6 or address.sixtofour or address.teredo  # these hide an IPv4
    ):
        return False
    return address.is_global and not address.is_multicast


def resolve(target: str) -> tuple[httpx.URL, list[str]]:
    """Give the URL and its host's addresses, all of which are allowed."""
    try:
        url = httpx.URL(target)
        found = socket.getaddrinfo(url.raw_host.decode(), url.port, type=socket.SOCK_STREAM)
    except (httpx.InvalidURL, OSError, ValueError, OverflowError) as error:
        raise NotDeliveredError("The webhook's host cannot be found. Check its address.") from error
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    if not all(map(is_allowed, addresses)):
        raise NotDeliveredError(
            "The webhook is on a private network. The server's operator can allow that with "
            "WINGBEAT_WEBHOOK_NETWORKS."
        )
    return url, addresses


@contextmanager
def _client() -> Iterator[httpx.Client]:
    """A timeout counts each read, so an answer that trickles would hold up every other alert."""
    with httpx.Client(timeout=_TIMEOUT_S, trust_env=False) as client:
        (deadline := threading.Timer(2 * _TIMEOUT_S, client.close)).start()
        try:
            yield client
        finally:
            deadline.cancel()


def post(target: str, payload: Mapping[str, object], signing_key: str) -> None:
    url, addresses = resolve(target)
    body = json.dumps(payload).encode()
    signature = hmac.new(signing_key.encode(), body, hashlib.sha256).hexdigest()
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "X-Wingbeat-Signature": f"sha256={signature}",
    }
    problem = ""
    with _client() as client:
        # The address that was checked is the one used: a second look-up could give another.
        for address in addresses[:3]:
            try:
                with client.stream(
                    "POST", url.copy_with(host=address), content=body, headers=headers,
                    extensions={"sni_hostname": url.raw_host.decode()},
                ) as answer:  # fmt: skip
                    if answer.is_success:
                        return
                    raise NotDeliveredError(f"The webhook answered {answer.status_code}.")
            except (httpx.HTTPError, RuntimeError) as error:  # the latter once it is closed
                problem = type(error).__name__
    raise NotDeliveredError(f"The webhook cannot be reached ({problem}).")
