"""Django's settings for a local review. `serve_review` sets the variables."""

import os
import secrets
from pathlib import Path

from wingbeat.web.templating import STATIC_FOLDER, templates

REVIEW_RUN = Path(os.environ.get("WINGBEAT_REVIEW_RUN", ""))
REVIEW_AUTHOR = os.environ.get("WINGBEAT_REVIEW_AUTHOR", "")
REVIEW_SECRET = secrets.token_urlsafe(24)

# Browsers share cookies among the ports of a host, and two reviews may be open at once.
_PORT = os.environ.get("WINGBEAT_REVIEW_PORT", "")
REVIEW_COOKIE_NAME = f"wingbeat_review_{_PORT}"
CSRF_COOKIE_NAME = f"wingbeat_csrf_{_PORT}"

SECRET_KEY = secrets.token_urlsafe(50)
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]
ROOT_URLCONF = "wingbeat.web.pages.local.urls"
INSTALLED_APPS = ["django.contrib.staticfiles"]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "wingbeat.web.middleware.protective_headers",
    "django.middleware.common.CommonMiddleware",
    "wingbeat.web.pages.local.middleware.require_secret_link",
    "django.middleware.csrf.CsrfViewMiddleware",
]
TEMPLATES = [templates()]
STATIC_URL = "/static/"
STATICFILES_DIRS = [STATIC_FOLDER]
WHITENOISE_USE_FINDERS = True
TIME_ZONE = None
USE_I18N = False
LOGGING = {
    "version": 1,
    "handlers": {"console": {"class": "logging.StreamHandler"}},
    "loggers": {
        "django": {"handlers": ["console"], "level": "ERROR"},
        "waitress": {"handlers": ["console"], "level": "ERROR"},
    },
}
