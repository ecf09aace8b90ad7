# BRIDGE
from wingbeat.web.hosted.views.devices import change_secrets as device_secrets
from wingbeat.web.hosted.views.devices import device_list as devices
from wingbeat.web.hosted.views.devices import edit as device
from wingbeat.web.hosted.views.sites import delete as delete_site
from wingbeat.web.hosted.views.sites import edit as site

__all__ = ["delete_site", "device", "device_secrets", "devices", "site"]
