"""The routes of a local review, whose first page is the review's."""

from django.urls import include, path

from wingbeat.web.pages import home

urlpatterns = [
    path("", include("wingbeat.web.pages.urls")),
    path("", home.page, name="home"),
]
